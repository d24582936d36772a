-- The search index and the dashboard's counts. A background worker derives them from `cases` and
-- `contents` as it follows the ledger. They grant nothing.

-- One row: the last ledger row that was followed, and how many cases have a number.
CREATE TABLE follower (
    id BIGINT PRIMARY KEY,
    version BIGINT NOT NULL,
    position BIGINT NOT NULL,
    numbered BIGINT NOT NULL
);
INSERT INTO follower VALUES (1, 0, 0, 0);
CREATE TRIGGER follower_version BEFORE UPDATE OF version ON follower
FOR EACH ROW WHEN (NEW.version <> OLD.version + 1) EXECUTE FUNCTION refuse_stale_version();

-- Cases, numbered in the order of their opening. `counted` is what each has added to `case_counts`.
CREATE TABLE followed_cases (
    number BIGINT PRIMARY KEY,
    case_id TEXT COLLATE "C" NOT NULL,
    counted TEXT NOT NULL
);
CREATE UNIQUE INDEX followed_cases_by_id ON followed_cases (case_id);

-- The `rowid` is a case's number. Its terms are already folded, so they pass no parser.
CREATE TABLE case_terms (
    rowid BIGINT PRIMARY KEY,
    terms TEXT NOT NULL
);
-- Every search reads the whole pending list, so it is kept short.
CREATE INDEX case_terms_by_term ON case_terms USING gin (array_to_tsvector(string_to_array(terms, ' ')))
WITH (gin_pending_list_limit = 256);

-- Sessions turn bitmap scans off, and GIN has no other kind.
CREATE FUNCTION cases_with_terms(wanted TEXT) RETURNS TABLE (rowid BIGINT)
LANGUAGE plpgsql STABLE SET enable_bitmapscan = on SET max_parallel_workers_per_gather = 0 AS $$
BEGIN
    RETURN QUERY SELECT case_terms.rowid FROM case_terms
    WHERE array_to_tsvector(string_to_array(terms, ' ')) @@ wanted::tsquery;
END $$;

-- Days count from 1970, in UTC. An `opened_by` of '' stands for everyone together.
CREATE TABLE case_counts (
    opened_by TEXT COLLATE "C" NOT NULL,
    slug TEXT COLLATE "C" NOT NULL,
    measure TEXT COLLATE "C" NOT NULL,
    day BIGINT NOT NULL,
    amount BIGINT NOT NULL,
    PRIMARY KEY (opened_by, slug, measure, day)
);
