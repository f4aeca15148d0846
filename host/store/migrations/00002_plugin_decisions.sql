-- +goose Up
CREATE TABLE plugin_decisions (
    tenant_id TEXT   NOT NULL,
    plugin    TEXT   NOT NULL,
    revision  BIGINT NOT NULL,
    decision  TEXT   NOT NULL,
    settings  TEXT   NOT NULL,
    PRIMARY KEY (tenant_id, plugin)
);
