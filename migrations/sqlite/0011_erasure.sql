-- One row for each case or record that was erased. Numbers have no gaps, so each node can follow them.
CREATE TABLE erased (
    number INTEGER PRIMARY KEY,
    subject TEXT NOT NULL,
    body TEXT NOT NULL,
    seal BLOB NOT NULL
) STRICT;
CREATE INDEX erased_by_subject ON erased (subject);

-- A case that holds a copy from `source`: another case, or the keyed hash of a record's id.
CREATE TABLE copies (
    source TEXT NOT NULL,
    case_id TEXT NOT NULL,
    seal BLOB NOT NULL,
    PRIMARY KEY (source, case_id)
) STRICT, WITHOUT ROWID;

-- The cases under legal hold, derived from `cases.state`.
CREATE TABLE holds (
    case_id TEXT PRIMARY KEY
) STRICT, WITHOUT ROWID;

-- Erasures that wait for approval, or are being carried out.
CREATE TABLE erasure_requests (
    id TEXT PRIMARY KEY,
    body TEXT NOT NULL,
    seal BLOB NOT NULL
) STRICT;
