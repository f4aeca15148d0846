package index

import (
	"cmp"
	"database/sql"
	"encoding/binary"
	"maps"
	"math"
	"slices"

	"gorm.io/gorm"
)

// Tallies are the roll-up behind totals and "share of runs": how many runs of each version were last updated
// in a bucket of time. A bucket of level 0 lasts about 18 minutes, and one of the next level holds
// 16 of them, so any range of time is a few dozen buckets and two ragged ends. A bucket is one packed
// value, because with thousands of workflows a row for each version would save nothing over counting runs.
const (
	firstLevelBits = 40
	levelBits      = 4
	levels         = 4
)

type bucket struct {
	level  int
	number int64
}

// tally is one entry of a bucket. Entries are sorted by workflow and version.
type tally struct {
	workflow int64 // hash64 of the definition id
	version  int32
	runs     int32
}

const tallyBytes = 16

func readTally(b []byte) tally {
	return tally{int64(binary.LittleEndian.Uint64(b)), int32(binary.LittleEndian.Uint32(b[8:])), int32(binary.LittleEndian.Uint32(b[12:]))}
}

func (t tally) appendTo(b []byte) []byte {
	b = binary.LittleEndian.AppendUint64(b, uint64(t.workflow))
	return binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint32(b, uint32(t.version)), uint32(t.runs))
}

func (t tally) compare(other tally) int {
	return cmp.Or(cmp.Compare(t.workflow, other.workflow), cmp.Compare(t.version, other.version))
}

// tallyChanges maps, for each bucket, a tally without runs to the change in its runs.
type tallyChanges map[bucket]map[tally]int32

func (c tallyChanges) add(run instanceRow, change int32) {
	key := tally{workflow: hash64(run.DefinitionID), version: int32(run.Version)}
	for level := range levels {
		b := bucket{level, run.Updated >> (firstLevelBits + level*levelBits)}
		if c[b] == nil {
			c[b] = map[tally]int32{}
		}
		if c[b][key] += change; c[b][key] == 0 {
			delete(c[b], key)
		}
	}
}

func (t *Tenant) applyTallies(tx *gorm.DB, changes tallyChanges) error {
	const which = " FROM index_tallies WHERE tenant = ? AND level = ? AND bucket = ?"
	for b, changed := range changes {
		if len(changed) == 0 {
			continue
		}
		var old []byte
		if err := tx.Raw("SELECT (SELECT counts"+which+")", t.key, b.level, b.number).Row().Scan(&old); err != nil {
			return err
		}
		write := fragment{}.then("DELETE"+which, t.key, b.level, b.number)
		if counts := mergeTallies(old, changed); len(counts) > 0 {
			write = fragment{}.then(`INSERT INTO index_tallies VALUES (?, ?, ?, ?)
				ON CONFLICT (tenant, level, bucket) DO UPDATE SET counts = excluded.counts`, t.key, b.level, b.number, counts)
		}
		if err := tx.Exec(write.sql, write.args...).Error; err != nil {
			return err
		}
	}
	return nil
}

func mergeTallies(old []byte, changed map[tally]int32) []byte {
	merged := make([]byte, 0, len(old)+len(changed)*tallyBytes)
	for _, entry := range slices.SortedFunc(maps.Keys(changed), tally.compare) {
		entry.runs = changed[entry]
		for ; len(old) > 0 && readTally(old).compare(entry) <= 0; old = old[tallyBytes:] {
			if stored := readTally(old); stored.compare(entry) == 0 {
				entry.runs += stored.runs
			} else {
				merged = append(merged, old[:tallyBytes]...)
			}
		}
		if entry.runs > 0 {
			merged = entry.appendTo(merged)
		}
	}
	return append(merged, old...)
}

// runCount is how often a workflow ran.
type runCount struct {
	runs          int
	oldestVersion int
}

func (c *runCount) add(version, runs int) {
	if c.runs == 0 || version < c.oldestVersion {
		c.oldestVersion = version
	}
	c.runs += runs
}

func (c *runCount) ranBefore(version int) bool { return c.runs > 0 && c.oldestVersion < version }

// runCounts are the workflows to count, by definition id.
type runCounts map[string]*runCount

// ends returns the parts of a span that lie outside its whole buckets of level 0, which are those from first up to end.
func (s span) ends() (ends []span, first, end int64) {
	first, end = (s.from-1)>>firstLevelBits+1, (s.to+1)>>firstLevelBits
	if first >= end {
		return []span{s}, 0, 0
	}
	return []span{{s.from, first<<firstLevelBits - 1}, {end << firstLevelBits, s.to}}, first, end
}

// totalRuns counts all runs of some workflows within a span.
func (t *Tenant) totalRuns(db *gorm.DB, workflows idSet, within span) (int, error) {
	ends, first, end := within.ends()
	total, err := t.runs(reach{workflows: workflows}).count(db, ends, math.MaxInt32)
	if err != nil {
		return 0, err
	}
	hashes := make(map[int64]bool, len(workflows.ids))
	for _, id := range workflows.ids {
		hashes[hash64(id)] = true
	}
	err = t.eachTally(db, first, end, func(entry tally) {
		if workflows.all || hashes[entry.workflow] {
			total += int(entry.runs)
		}
	})
	return total, err
}

// countRuns counts the runs that the wanted workflows have within a reach.
func (t *Tenant) countRuns(db *gorm.DB, r reach, wanted runCounts) error {
	if len(wanted) == 0 {
		return nil
	}
	byHash := make(map[int64]*runCount, len(wanted))
	for id, count := range wanted {
		if r.workflows.has(id) {
			byHash[hash64(id)] = count
		}
	}
	ends, first, end := r.ends()
	err := t.eachTally(db, first, end, func(entry tally) {
		if count := byHash[entry.workflow]; count != nil {
			count.add(int(entry.version), int(entry.runs))
		}
	})
	if err != nil {
		return err
	}
	for _, within := range ends {
		if err := t.addRuns(db, reach{workflows: r.workflows}, within, wanted); err != nil {
			return err
		}
	}
	if len(r.runs) == 0 {
		return nil
	}
	single := runCounts{}
	for id, count := range wanted {
		if !r.workflows.has(id) {
			single[id] = count
		}
	}
	return t.addRuns(db, reach{runs: r.runs, runsOf: r.runsOf}, r.span, single)
}

// addRuns counts rows.
func (t *Tenant) addRuns(db *gorm.DB, r reach, within span, wanted runCounts) error {
	if within.from > within.to {
		return nil
	}
	var groups []struct {
		DefinitionID  string
		Version, Runs int
	}
	query := fragment{sql: "SELECT definition_id, min(version) AS version, count(*) AS runs FROM ("}.
		append(t.runs(r).rows("definition_id, version", within)).then(") runs GROUP BY definition_id")
	err := query.scan(db, &groups)
	for _, group := range groups {
		if count := wanted[group.DefinitionID]; count != nil {
			count.add(group.Version, group.Runs)
		}
	}
	return err
}

// eachTally visits what the buckets of level 0 from first up to end hold, each part at the highest level that fits it.
func (t *Tenant) eachTally(db *gorm.DB, first, end int64, visit func(tally)) error {
	if first == end {
		return nil
	}
	var query fragment
	add := func(level int, first, end int64) {
		if query.sql != "" {
			query = query.then(" UNION ALL ")
		}
		query = query.then("SELECT counts FROM index_tallies WHERE tenant = ? AND level = ? AND bucket >= ? AND bucket < ?", t.key, level, first, end)
	}
	for level := 0; ; level++ {
		upperFirst, upperEnd := (first-1)>>levelBits+1, end>>levelBits
		if level == levels-1 || upperFirst >= upperEnd {
			add(level, first, end)
			break
		}
		add(level, first, upperFirst<<levelBits)
		add(level, upperEnd<<levelBits, end)
		first, end = upperFirst, upperEnd
	}
	var counts sql.RawBytes
	return query.each(db, func() {
		for b := counts; len(b) >= tallyBytes; b = b[tallyBytes:] {
			visit(readTally(b))
		}
	}, &counts)
}
