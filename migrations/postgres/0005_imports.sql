-- A spreadsheet between its upload and the end of its import. Both rows go after a day.
CREATE TABLE imports (
    id TEXT COLLATE "C" PRIMARY KEY,
    expires_at BIGINT NOT NULL,
    body TEXT NOT NULL,
    seal BYTEA NOT NULL
);
CREATE INDEX imports_by_expiry ON imports (expires_at);

CREATE TABLE import_files (
    id TEXT COLLATE "C" PRIMARY KEY,
    bytes BYTEA NOT NULL
);
