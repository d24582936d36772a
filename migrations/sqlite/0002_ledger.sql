-- A row holds the entries of one change, one JSON object a line. docs/ledger.md has the formats.

-- Committed, not yet numbered. `id` begins with the time, so the key is also the order of sealing.
CREATE TABLE ledger_pending (
    id BLOB PRIMARY KEY,
    subject TEXT NOT NULL,
    lines TEXT NOT NULL,
    seal BLOB NOT NULL
) STRICT, WITHOUT ROWID;
CREATE INDEX ledger_pending_by_subject ON ledger_pending (subject);

-- Pending rows that this instance did not write. They are kept as evidence and never signed.
CREATE TABLE ledger_forged (
    id BLOB PRIMARY KEY,
    subject BLOB NOT NULL,
    lines BLOB NOT NULL,
    seal BLOB NOT NULL
) STRICT;

-- `number` is that of the first line. The index finds a history, and lets no row be numbered twice.
CREATE TABLE ledger_entries (
    number INTEGER PRIMARY KEY,
    id BLOB NOT NULL,
    subject TEXT NOT NULL,
    lines TEXT NOT NULL,
    seals BLOB NOT NULL,
    person TEXT NOT NULL -- Who acted in these lines, or ''.
) STRICT;
CREATE UNIQUE INDEX ledger_entries_by_subject ON ledger_entries (subject, id);
CREATE INDEX ledger_entries_by_time ON ledger_entries (id);
CREATE INDEX ledger_entries_by_person ON ledger_entries (person, id) WHERE person <> '';

-- `seal` ties a checkpoint to the one that it extends.
CREATE TABLE ledger_checkpoints (
    size INTEGER PRIMARY KEY,
    note TEXT NOT NULL,
    frontier BLOB NOT NULL,
    seal BLOB NOT NULL
) STRICT;
