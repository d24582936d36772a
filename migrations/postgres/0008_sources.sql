-- What each case has drawn on, derived from `cases.state`, so that lists can leave out a case whose
-- sources their reader may not read. For records, `slug` is `records/SLUG` and `opened_by` is ''.
CREATE TABLE case_sources (
    derived TEXT COLLATE "C" NOT NULL,
    slug TEXT COLLATE "C" NOT NULL,
    opened_by TEXT COLLATE "C" NOT NULL,
    PRIMARY KEY (derived, slug, opened_by)
);
