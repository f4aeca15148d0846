-- +goose Up
CREATE TABLE proposals (
    id                  TEXT   NOT NULL PRIMARY KEY,
    tenant_id           TEXT   NOT NULL,
    kind                TEXT   NOT NULL,
    status              TEXT   NOT NULL,
    conversation_id     TEXT   NOT NULL,
    definition_id       TEXT   NOT NULL,
    baseline_version_id TEXT   NOT NULL,
    baseline_revision   TEXT   NOT NULL,
    expected_revision   TEXT   NOT NULL,
    applied_revision    TEXT   NOT NULL,
    created_by          TEXT   NOT NULL,
    created_at          BIGINT NOT NULL,
    expires_at          BIGINT NOT NULL,
    reviewed_by         TEXT   NOT NULL,
    reviewed_at         BIGINT NOT NULL,
    applied_by          TEXT   NOT NULL,
    applied_at          BIGINT NOT NULL,
    -- JSON, all redacted.
    notes               TEXT   NOT NULL,
    documents           TEXT   NOT NULL
);
CREATE INDEX proposals_by_tenant ON proposals (tenant_id, id);

-- A row is a write that may be under way. The key lets one proposal at a time write to a workflow.
CREATE TABLE apply_intents (
    tenant_id     TEXT   NOT NULL,
    definition_id TEXT   NOT NULL,
    id            TEXT   NOT NULL,
    proposal_id   TEXT   NOT NULL,
    actor_id      TEXT   NOT NULL,
    host_id       TEXT   NOT NULL,
    started_at    BIGINT NOT NULL,
    PRIMARY KEY (tenant_id, definition_id)
);
