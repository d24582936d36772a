-- What people found in the sampled actions that ran by themselves. It can only lower autonomy.
CREATE TABLE spot_checks (
    id TEXT COLLATE "C" PRIMARY KEY,
    slug TEXT COLLATE "C" NOT NULL,
    risk TEXT COLLATE "C" NOT NULL,
    settings BIGINT NOT NULL,
    checked_at BIGINT NOT NULL,
    objected BIGINT NOT NULL
);
CREATE INDEX spot_checks_by_time ON spot_checks (slug, risk, checked_at);
