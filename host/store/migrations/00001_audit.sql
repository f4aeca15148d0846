-- +goose Up
CREATE TABLE audit_records (
    id                 TEXT   NOT NULL,
    host_id            TEXT   NOT NULL,
    sequence           BIGINT NOT NULL,
    tenant_id          TEXT   NOT NULL,
    actor_id           TEXT   NOT NULL,
    conversation_id    TEXT   NOT NULL,
    proposal_id        TEXT   NOT NULL,
    tool_invocation_id TEXT   NOT NULL,
    type               TEXT   NOT NULL,
    recorded_at        BIGINT NOT NULL,
    trace_id           TEXT   NOT NULL,
    summary            TEXT   NOT NULL,
    data               TEXT   NOT NULL,
    detail             TEXT   NOT NULL,
    needs              TEXT   NOT NULL,
    hash               TEXT   NOT NULL,
    PRIMARY KEY (host_id, sequence)
);
CREATE INDEX audit_by_tenant ON audit_records (tenant_id, id);
-- Partial, so that a plain tool call writes two indexes and no more.
CREATE INDEX audit_by_conversation ON audit_records (tenant_id, conversation_id, id) WHERE conversation_id <> '';
CREATE INDEX audit_by_proposal ON audit_records (tenant_id, proposal_id, id) WHERE proposal_id <> '';
