-- A spreadsheet between its upload and the end of its import. Both rows go after a day.
CREATE TABLE imports (
    id TEXT PRIMARY KEY,
    expires_at INTEGER NOT NULL,
    body TEXT NOT NULL,
    seal BLOB NOT NULL
) STRICT;
CREATE INDEX imports_by_expiry ON imports (expires_at);

CREATE TABLE import_files (
    id TEXT PRIMARY KEY,
    bytes BLOB NOT NULL
) STRICT;
