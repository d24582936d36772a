-- What one process has spent on one model in one day, as a decimal. Only that process writes the row.
-- `id` is MODEL/YYYY-MM-DD/PROCESS, so a month is one range of the key.
CREATE TABLE model_spending (
    id TEXT PRIMARY KEY,
    amount TEXT NOT NULL
) STRICT, WITHOUT ROWID;
