-- What people found in the sampled actions that ran by themselves. It can only lower autonomy.
CREATE TABLE spot_checks (
    id TEXT PRIMARY KEY,
    slug TEXT NOT NULL,
    risk TEXT NOT NULL,
    settings INTEGER NOT NULL,
    checked_at INTEGER NOT NULL,
    objected INTEGER NOT NULL
) STRICT;
CREATE INDEX spot_checks_by_time ON spot_checks (slug, risk, checked_at);
