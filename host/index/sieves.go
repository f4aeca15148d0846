package index

import (
	"cmp"
	"database/sql"
	"iter"
	"slices"

	"gorm.io/gorm"
)

// Sieves spare a search for part of a run's name or ids from reading every run, which no SQL index
// can do. Time is cut into spans of about runsPerSieve runs, and each span has a Bloom filter of the
// sequences of one to four bytes in their text. A search reads only the spans whose filter has
// all of its own. Bits are never cleared, so a sieve can let too much through but never too little.
const (
	runsPerSieve = 256
	sieveBytes   = 2000 // eight to a SQLite page
)

type sieve struct {
	Earliest, Latest int64
	Runs             int
	Bits             []byte
}

// gramBits gives the bit of each short sequence of bytes in text.
func gramBits(text string) iter.Seq[uint32] {
	return func(yield func(uint32) bool) {
		var gram uint32
		for i := range len(text) {
			gram = gram<<8 | uint32(text[i])
			for length := range min(i+1, 4) {
				if !yield(bitOf(gram & (1<<(8*(length+1)) - 1))) {
					return
				}
			}
		}
	}
}

// bitOf spreads grams over a sieve by multiplying with the golden ratio.
func bitOf(gram uint32) uint32 { return uint32(uint64(gram*0x9E3779B1) * sieveBytes * 8 >> 32) }

func (s *sieve) add(run instanceRow) {
	for bit := range gramBits(run.FoldedAbout) {
		s.Bits[bit/8] |= 1 << (bit % 8)
	}
	s.Runs++
	s.Latest = max(s.Latest, run.Updated)
}

// takes reports whether a run at that time, which is not before the sieve, belongs to it. Spans never overlap.
func (s *sieve) takes(updated int64) bool { return updated <= s.Latest || s.Runs < runsPerSieve }

func (t *Tenant) addToSieves(tx *gorm.DB, runs []instanceRow) error {
	slices.SortFunc(runs, func(a, b instanceRow) int { return cmp.Compare(a.Updated, b.Updated) })
	for len(runs) > 0 {
		var s sieve
		var next sql.NullInt64
		at := runs[0].Updated
		err := cmp.Or(
			tx.Raw("SELECT * FROM index_sieves WHERE tenant = ? AND earliest <= ? ORDER BY earliest DESC LIMIT 1", t.key, at).Scan(&s).Error,
			tx.Raw("SELECT min(earliest) FROM index_sieves WHERE tenant = ? AND earliest > ?", t.key, at).Row().Scan(&next))
		if err != nil {
			return err
		}
		if s.Bits == nil || !s.takes(at) {
			s = sieve{Earliest: at, Latest: at, Bits: make([]byte, sieveBytes)}
		}
		for ; len(runs) > 0 && s.takes(runs[0].Updated) && (!next.Valid || runs[0].Updated < next.Int64); runs = runs[1:] {
			s.add(runs[0])
		}
		err = tx.Exec(`INSERT INTO index_sieves VALUES (?, ?, ?, ?, ?) ON CONFLICT (tenant, earliest)
			DO UPDATE SET latest = excluded.latest, runs = excluded.runs, bits = excluded.bits`, t.key, s.Earliest, s.Latest, s.Runs, s.Bits).Error
		if err != nil {
			return err
		}
	}
	return nil
}

// dropOldSieves deletes those that end before the oldest run that has a time.
func (t *Tenant) dropOldSieves(tx *gorm.DB) error {
	const oldest = "(SELECT min(updated) FROM index_instances WHERE tenant = ? AND updated > 0)"
	return tx.Exec("DELETE FROM index_sieves WHERE tenant = ? AND earliest > 0 AND earliest < "+oldest+" AND latest < "+oldest, t.key, t.key, t.key).Error
}

// sift returns the parts of a span, newest first, in which a run may hold the folded text.
func (t *Tenant) sift(db *gorm.DB, text string, within span) ([]span, error) {
	wanted := slices.Collect(gramBits(text))
	var spans []span
	var s span
	var bits sql.RawBytes
	adjacent := false
	query := fragment{}.then("SELECT earliest, latest, bits FROM index_sieves WHERE tenant = ? AND earliest <= ? AND latest >= ? ORDER BY earliest DESC",
		t.key, within.to, within.from)
	err := query.each(db, func() {
		passes := !slices.ContainsFunc(wanted, func(bit uint32) bool { return bits[bit/8]&(1<<(bit%8)) == 0 })
		switch from := max(s.from, within.from); {
		case passes && adjacent:
			spans[len(spans)-1].from = from
		case passes:
			spans = append(spans, span{from, min(s.to, within.to)})
		}
		adjacent = passes
	}, &s.from, &s.to, &bits)
	return spans, err
}
