-- A row holds the entries of one change, one JSON object a line. docs/ledger.md has the formats.

-- Committed, not yet numbered. `id` begins with the time, so the key is also the order of sealing.
CREATE TABLE ledger_pending (
    id BYTEA PRIMARY KEY,
    subject TEXT COLLATE "C" NOT NULL,
    lines TEXT NOT NULL,
    seal BYTEA NOT NULL
);
CREATE INDEX ledger_pending_by_subject ON ledger_pending (subject);

-- Pending rows that this instance did not write. They are kept as evidence and never signed.
CREATE TABLE ledger_forged (
    id BYTEA PRIMARY KEY,
    subject BYTEA NOT NULL,
    lines BYTEA NOT NULL,
    seal BYTEA NOT NULL
);

-- `number` is that of the first line. The index finds a history, and lets no row be numbered twice.
CREATE TABLE ledger_entries (
    number BIGINT PRIMARY KEY,
    id BYTEA NOT NULL,
    subject TEXT COLLATE "C" NOT NULL,
    lines TEXT NOT NULL,
    seals BYTEA NOT NULL,
    person TEXT COLLATE "C" NOT NULL -- Who acted in these lines, or ''.
);
CREATE UNIQUE INDEX ledger_entries_by_subject ON ledger_entries (subject, id);
CREATE INDEX ledger_entries_by_time ON ledger_entries (id);
CREATE INDEX ledger_entries_by_person ON ledger_entries (person, id) WHERE person <> '';

-- `seal` ties a checkpoint to the one that it extends.
CREATE TABLE ledger_checkpoints (
    size BIGINT PRIMARY KEY,
    note TEXT NOT NULL,
    frontier BYTEA NOT NULL,
    seal BYTEA NOT NULL
);

-- Compressing a few kilobytes costs more than writing them.
ALTER TABLE ledger_pending SET (toast_tuple_target = 8160);
ALTER TABLE ledger_entries SET (toast_tuple_target = 8160);
