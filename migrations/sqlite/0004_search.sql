-- The search index and the dashboard's counts. A background worker derives them from `cases` and
-- `contents` as it follows the ledger. They grant nothing.

-- One row: the last ledger row that was followed, and how many cases have a number.
CREATE TABLE follower (
    id INTEGER PRIMARY KEY,
    version INTEGER NOT NULL,
    position INTEGER NOT NULL,
    numbered INTEGER NOT NULL
) STRICT;
INSERT INTO follower VALUES (1, 0, 0, 0);
CREATE TRIGGER follower_version BEFORE UPDATE OF version ON follower WHEN NEW.version <> OLD.version + 1
BEGIN SELECT RAISE(ABORT, 'stale version'); END;

-- Cases, numbered in the order of their opening. `counted` is what each has added to `case_counts`.
CREATE TABLE followed_cases (
    number INTEGER PRIMARY KEY,
    case_id TEXT NOT NULL,
    counted TEXT NOT NULL
) STRICT;
CREATE UNIQUE INDEX followed_cases_by_id ON followed_cases (case_id);

-- The `rowid` is a case's number. Its terms are already folded, and only spaces part them.
CREATE VIRTUAL TABLE case_terms USING fts5(
    terms, tokenize = 'ascii', detail = none, content = '', contentless_delete = 1
);

-- Days count from 1970, in UTC. An `opened_by` of '' stands for everyone together.
CREATE TABLE case_counts (
    opened_by TEXT NOT NULL,
    slug TEXT NOT NULL,
    measure TEXT NOT NULL,
    day INTEGER NOT NULL,
    amount INTEGER NOT NULL,
    PRIMARY KEY (opened_by, slug, measure, day)
) STRICT, WITHOUT ROWID;
