-- +goose Up
CREATE TABLE conversations (
    id               TEXT    NOT NULL PRIMARY KEY,
    tenant_id        TEXT    NOT NULL,
    actor_id         TEXT    NOT NULL,
    title            TEXT    NOT NULL,
    agent            TEXT    NOT NULL,
    fence            TEXT    NOT NULL,
    attached         TEXT    NOT NULL,
    started_at       BIGINT  NOT NULL,
    active_at        BIGINT  NOT NULL,
    last_sequence    BIGINT  NOT NULL,
    turn_id          TEXT    NOT NULL,
    running          BOOLEAN NOT NULL,
    host_id          TEXT    NOT NULL,
    lease_until      BIGINT  NOT NULL,
    cancelling       BOOLEAN NOT NULL,
    watched_until    BIGINT  NOT NULL,
    prompt_hash      TEXT    NOT NULL,
    attachments_hash TEXT    NOT NULL,
    stream_id        TEXT    NOT NULL,
    delivered        BIGINT  NOT NULL,
    broken_at        BIGINT  NOT NULL
);
CREATE INDEX conversations_by_actor ON conversations (tenant_id, actor_id, id);
CREATE INDEX conversations_by_activity ON conversations (running, active_at);

CREATE TABLE chat_turns (
    conversation_id TEXT   NOT NULL,
    number          BIGINT NOT NULL,
    id              TEXT   NOT NULL,
    started_at      BIGINT NOT NULL,
    messages        TEXT   NOT NULL,
    redaction       TEXT   NOT NULL,
    failure         TEXT   NOT NULL,
    input_tokens    BIGINT NOT NULL,
    output_tokens   BIGINT NOT NULL,
    state_key       TEXT   NOT NULL,
    state           TEXT   NOT NULL,
    PRIMARY KEY (conversation_id, number)
);

CREATE TABLE chat_events (
    conversation_id TEXT   NOT NULL,
    sequence        BIGINT NOT NULL,
    type            TEXT   NOT NULL,
    recorded_at     BIGINT NOT NULL,
    data            TEXT   NOT NULL,
    PRIMARY KEY (conversation_id, sequence)
);

CREATE TABLE chat_notices (
    conversation_id TEXT    NOT NULL,
    id              TEXT    NOT NULL,
    data            TEXT    NOT NULL,
    streamed        BOOLEAN NOT NULL,
    PRIMARY KEY (conversation_id, id)
);

-- A row per host, so that hosts never wait for each other's locks.
CREATE TABLE chat_usage (
    tenant_id TEXT   NOT NULL,
    day       TEXT   NOT NULL,
    host_id   TEXT   NOT NULL,
    tokens    BIGINT NOT NULL,
    PRIMARY KEY (tenant_id, day, host_id)
);
