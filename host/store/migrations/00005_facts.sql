-- +goose Up
CREATE TABLE store_facts (
    name    TEXT NOT NULL PRIMARY KEY,
    content TEXT NOT NULL
);
INSERT INTO store_facts (name, content) VALUES ('key', ''), ('probe', '');
