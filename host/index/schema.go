package index

import (
	"fmt"
	"slices"
	"strings"

	"gorm.io/gorm"
)

// schemaVersion changes with the tables and with the meaning of anything in them, fingerprints
// included. An index of another version is dropped and filled again.
const schemaVersion = 6

// tenantTables hold the rows of tenants, each under the key in its tenant column. Beside each are
// the columns that complete its primary key.
var tenantTables = []struct{ name, key string }{
	{"index_definitions", "definition_id, slot"},
	{"index_incidents", "id"},
	{"index_instances", "updated, id"},
	{"index_packs", "pack"},
	{"index_pending", "id"},
	{"index_tallies", "level, bucket"},
	{"index_sieves", "earliest"},
}

// Times are nanoseconds since 1970. Columns named folded_* are for searching: see fold.
const tables = `
CREATE TABLE index_schema (version BIGINT NOT NULL);

CREATE TABLE index_tenants (
	tenant BIGINT PRIMARY KEY, name TEXT, holder TEXT, lease_until BIGINT,
	scan_cursor TEXT, history BIGINT, sensitivity TEXT, audit_at BIGINT,
	definitions_at BIGINT, instances_at BIGINT, edition BIGINT);

CREATE TABLE index_definitions (
	tenant BIGINT, definition_id TEXT, slot BIGINT, is_published BOOLEAN, stamp TEXT, revision TEXT,
	folded_name TEXT, folded_about TEXT, folded_terms TEXT, routes TEXT, folded_texts TEXT, summary TEXT, usages TEXT,
	PRIMARY KEY (tenant, definition_id, slot));

CREATE TABLE index_instances (
	tenant BIGINT, id TEXT, definition_id TEXT, version_id TEXT, version BIGINT, status TEXT, sub_status TEXT,
	correlation_id TEXT, name TEXT, incident_count BIGINT, created BIGINT, updated BIGINT, finished BIGINT,
	stamp BIGINT, folded_about TEXT,
	PRIMARY KEY (tenant, updated, id)) WITHOUT ROWID;
CREATE UNIQUE INDEX index_instances_id ON index_instances (tenant, id);
CREATE INDEX index_instances_definition ON index_instances (tenant, definition_id, updated, id, version, status, sub_status, incident_count);
CREATE INDEX index_instances_correlation ON index_instances (tenant, correlation_id, updated, id) WHERE correlation_id <> '';

CREATE TABLE index_incidents (
	tenant BIGINT, id TEXT, instance_id TEXT, definition_id TEXT, activity_id TEXT, fingerprint TEXT, happened BIGINT,
	pack BIGINT, fact BLOB, folded_about TEXT, incident TEXT,
	PRIMARY KEY (tenant, id));
CREATE INDEX index_incidents_instance ON index_incidents (tenant, instance_id, happened, id);
CREATE INDEX index_incidents_pack ON index_incidents (tenant, pack);

CREATE TABLE index_packs (
	tenant BIGINT, pack BIGINT, incidents BIGINT, earliest BIGINT, latest BIGINT, facts BLOB, texts BLOB,
	PRIMARY KEY (tenant, pack));

CREATE TABLE index_pending (
	tenant BIGINT, id TEXT, updated BIGINT, ticket BIGINT, attempts BIGINT, due BIGINT,
	PRIMARY KEY (tenant, id)) WITHOUT ROWID;
CREATE INDEX index_pending_order ON index_pending (tenant, updated);

CREATE TABLE index_tallies (tenant BIGINT, level BIGINT, bucket BIGINT, counts BLOB, PRIMARY KEY (tenant, level, bucket));

CREATE TABLE index_sieves (
	tenant BIGINT, earliest BIGINT, latest BIGINT, runs BIGINT, bits BLOB,
	PRIMARY KEY (tenant, earliest));
`

// unusual selects the few runs that did not simply finish. A query must repeat it to use its index.
const unusual = `(status <> 'Finished' OR sub_status <> 'Finished' OR incident_count > 0)`

// SQLite reads a whole row to get at one column, so each kind of scan has a narrow copy of its
// columns. PostgreSQL moves long values out of the row by itself, and cannot index them.
// It is told not to compress packs, since expanding them would take longer than reading them.
const (
	sqliteIndexes = `
CREATE INDEX index_instances_unusual ON index_instances (tenant, updated, id, status, sub_status, incident_count, definition_id, folded_about)
	WHERE ` + unusual + `;
CREATE INDEX index_instances_unusual_definition ON index_instances (tenant, definition_id, updated, id, status, sub_status, incident_count, folded_about)
	WHERE ` + unusual + `;
CREATE INDEX index_definitions_about ON index_definitions (tenant, definition_id, slot, is_published, stamp, revision, folded_name, folded_about);
CREATE INDEX index_definitions_terms ON index_definitions (tenant, definition_id, slot, is_published, folded_name, folded_terms, routes);
CREATE INDEX index_definitions_texts ON index_definitions (tenant, definition_id, slot, is_published, folded_name, folded_texts);
CREATE INDEX index_incidents_time ON index_incidents (tenant, happened, id, definition_id, activity_id, fingerprint);
CREATE INDEX index_incidents_definition ON index_incidents (tenant, definition_id, happened, id, activity_id, fingerprint, fact);
CREATE INDEX index_incidents_about ON index_incidents (tenant, happened, id, definition_id, activity_id, fingerprint, folded_about);`
	postgresIndexes = `
ALTER TABLE index_packs ALTER facts SET STORAGE EXTERNAL, ALTER texts SET STORAGE EXTERNAL;
CREATE INDEX index_instances_unusual ON index_instances (tenant, updated, id, status, sub_status, incident_count, definition_id)
	WHERE ` + unusual + `;
CREATE INDEX index_instances_unusual_definition ON index_instances (tenant, definition_id, updated, id, status, sub_status, incident_count)
	WHERE ` + unusual + `;
CREATE INDEX index_incidents_time ON index_incidents (tenant, happened, id);
CREATE INDEX index_incidents_definition ON index_incidents (tenant, definition_id, happened, id);`
)

// The "C" collation compares bytes, as SQLite does, so both give one order.
var postgresTypes = strings.NewReplacer(" TEXT", ` TEXT COLLATE "C"`, " BLOB", " BYTEA", " WITHOUT ROWID", "")

// schemaLock names the advisory lock that keeps hosts from creating the tables at once.
const schemaLock = 0x77656176_69647831

// ensureSchema leaves tables of the current version, and replaces any others. It runs in a transaction.
func ensureSchema(tx *gorm.DB, postgres bool) error {
	statements := tables + sqliteIndexes
	if postgres {
		statements = postgresTypes.Replace(tables) + postgresIndexes
		if err := tx.Exec("SELECT pg_advisory_xact_lock(?)", int64(schemaLock)).Error; err != nil {
			return err
		}
	}
	existing, err := tx.Migrator().GetTables()
	if err != nil {
		return err
	}
	if slices.Contains(existing, "index_schema") {
		var version int
		if err := tx.Raw("SELECT version FROM index_schema").Scan(&version).Error; err != nil || version == schemaVersion {
			return err
		}
	}
	drops := []string{"DROP TABLE IF EXISTS index_schema", "DROP TABLE IF EXISTS index_tenants"}
	for _, table := range tenantTables {
		drops = append(drops, "DROP TABLE IF EXISTS "+table.name)
	}
	statements += fmt.Sprintf("INSERT INTO index_schema VALUES (%d)", schemaVersion)
	for _, statement := range append(drops, strings.Split(statements, ";")...) {
		if err := tx.Exec(statement).Error; err != nil {
			return err
		}
	}
	return nil
}
