-- Times are microseconds since 1970. A `seal` is an HMAC under the instance key.

-- People, tokens, installed characters, settings and stop switches.
CREATE TABLE authority (
    key TEXT COLLATE "C" PRIMARY KEY,
    body TEXT NOT NULL,
    seal BYTEA NOT NULL
);

-- One row. Its seal covers the seals of all rows above, so none can be removed or put back.
CREATE TABLE authority_head (
    id BIGINT PRIMARY KEY,
    version BIGINT NOT NULL,
    seal BYTEA NOT NULL
);

-- One row. Triggers advance it, so a node sees with one read whether its copy of `authority` is current.
CREATE TABLE authority_clock (
    id BIGINT PRIMARY KEY,
    ticks BIGINT NOT NULL
);
INSERT INTO authority_clock VALUES (1, 0);

-- Sign-in sessions and one-time links, by the hash of their secret.
CREATE TABLE sign_ins (
    hash TEXT COLLATE "C" PRIMARY KEY,
    version BIGINT NOT NULL,
    expires_at BIGINT NOT NULL,
    body TEXT NOT NULL,
    seal BYTEA NOT NULL
);
CREATE INDEX sign_ins_by_expiry ON sign_ins (expires_at);

CREATE TABLE packages (
    digest TEXT COLLATE "C" PRIMARY KEY,
    files TEXT NOT NULL
);

-- `state` is the truth, votes included, and holds no content. The other columns serve lists.
CREATE TABLE cases (
    id TEXT COLLATE "C" PRIMARY KEY,
    version BIGINT NOT NULL,
    slug TEXT COLLATE "C" NOT NULL,
    status TEXT COLLATE "C" NOT NULL,
    opened_by TEXT COLLATE "C" NOT NULL,
    opened_at BIGINT NOT NULL,
    title TEXT COLLATE "C" NOT NULL,
    package TEXT COLLATE "C" NOT NULL,
    outcome TEXT COLLATE "C" NOT NULL,
    due_at BIGINT NOT NULL, -- 0 without a deadline
    assignee TEXT COLLATE "C" NOT NULL,
    state TEXT NOT NULL,
    seal BYTEA NOT NULL
);
-- A list merges one range of these for each character and status. Only the first two hold every case.
-- Columns after `id` let a second filter be tested without reading the row.
CREATE INDEX cases_by_character ON cases (slug, status, opened_at, id, assignee);
CREATE INDEX cases_by_opener ON cases (opened_by, slug, status, opened_at, id, outcome);
CREATE INDEX cases_by_assignee ON cases (assignee, slug, status, opened_at, id, outcome) WHERE assignee <> '';
CREATE INDEX cases_by_outcome ON cases (slug, status, outcome, opened_at, id) WHERE outcome <> '';
CREATE INDEX cases_by_deadline ON cases (slug, status, due_at, id, opened_at, opened_by, assignee)
WHERE due_at > 0 AND status <> 'done' AND status <> 'cancelled';

-- Everything that can be erased. A `bulky` row is read only when a page asks for it.
CREATE TABLE contents (
    owner TEXT COLLATE "C" NOT NULL,
    digest TEXT COLLATE "C" NOT NULL,
    bulky BIGINT NOT NULL,
    salt BYTEA NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (owner, digest)
);

CREATE TABLE file_chunks (
    case_id TEXT COLLATE "C" NOT NULL,
    file_id TEXT COLLATE "C" NOT NULL,
    position BIGINT NOT NULL,
    bytes BYTEA NOT NULL,
    PRIMARY KEY (case_id, file_id, position)
);

-- The Idempotency-Key of each request that opened a case, and of each action that wrote a record.
CREATE TABLE request_keys (
    key TEXT COLLATE "C" PRIMARY KEY,
    case_id TEXT COLLATE "C" NOT NULL,
    fingerprint BYTEA NOT NULL
);
CREATE INDEX request_keys_by_case ON request_keys (case_id);

-- The approvals and tasks that wait for people, derived from `cases.state`.
CREATE TABLE inbox (
    id TEXT COLLATE "C" PRIMARY KEY,
    kind TEXT COLLATE "C" NOT NULL,
    case_id TEXT COLLATE "C" NOT NULL,
    slug TEXT COLLATE "C" NOT NULL,
    opened_by TEXT COLLATE "C" NOT NULL,
    title TEXT COLLATE "C" NOT NULL,
    step TEXT COLLATE "C" NOT NULL,
    grade TEXT COLLATE "C" NOT NULL,
    content TEXT COLLATE "C" NOT NULL,
    operation TEXT COLLATE "C" NOT NULL,
    needed BIGINT NOT NULL,
    assignee TEXT COLLATE "C" NOT NULL,
    barred TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    due_at BIGINT NOT NULL
);
CREATE INDEX inbox_by_urgency ON inbox (kind, slug, due_at, id, opened_by, assignee);

-- When each case next needs a worker, by lane, derived from `cases.state`.
CREATE TABLE jobs (
    id TEXT COLLATE "C" PRIMARY KEY,
    lane TEXT COLLATE "C" NOT NULL,
    due_at BIGINT NOT NULL,
    case_id TEXT COLLATE "C" NOT NULL
);
CREATE INDEX jobs_by_lane ON jobs (lane, due_at);

-- Reminders and hand-overs. They hold no content.
CREATE TABLE notices (
    id TEXT COLLATE "C" PRIMARY KEY,
    person TEXT COLLATE "C" NOT NULL,
    kind TEXT COLLATE "C" NOT NULL,
    case_id TEXT COLLATE "C" NOT NULL,
    created_at BIGINT NOT NULL
);
CREATE INDEX notices_by_person ON notices (person, created_at);
CREATE INDEX notices_by_age ON notices (created_at);
CREATE INDEX notices_by_case ON notices (case_id);

-- A character's own data. The id is `slug/type/key`. A deleted record stays, without values.
CREATE TABLE records (
    id TEXT COLLATE "C" PRIMARY KEY,
    version BIGINT NOT NULL,
    live BIGINT NOT NULL,
    body TEXT NOT NULL,
    seal BYTEA NOT NULL
);
-- A body begins with the record's own id: {"id":"...
CREATE INDEX records_by_own_id ON records (substr(body, 8, 36));

-- A keyed hash of each indexed field's value, or '' if it has none.
CREATE TABLE record_fields (
    record TEXT COLLATE "C" NOT NULL,
    field TEXT COLLATE "C" NOT NULL,
    hash TEXT COLLATE "C" NOT NULL,
    PRIMARY KEY (record, field)
);
CREATE INDEX record_fields_by_value ON record_fields (hash, record);

CREATE TABLE alarms (
    id TEXT COLLATE "C" PRIMARY KEY,
    raised_at BIGINT NOT NULL,
    message TEXT NOT NULL
);

-- Compressing a few kilobytes costs more than writing them.
ALTER TABLE cases SET (toast_tuple_target = 8160);
ALTER TABLE contents SET (toast_tuple_target = 8160);
ALTER TABLE file_chunks ALTER bytes SET STORAGE EXTERNAL;

-- A versioned row changes only from the version that its writer read.
CREATE FUNCTION refuse_stale_version() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN RAISE serialization_failure USING MESSAGE = 'stale version'; END $$;
CREATE TRIGGER authority_head_version BEFORE UPDATE OF version ON authority_head
FOR EACH ROW WHEN (NEW.version <> OLD.version + 1) EXECUTE FUNCTION refuse_stale_version();
CREATE TRIGGER sign_ins_version BEFORE UPDATE OF version ON sign_ins
FOR EACH ROW WHEN (NEW.version <> OLD.version + 1) EXECUTE FUNCTION refuse_stale_version();
CREATE TRIGGER cases_version BEFORE UPDATE OF version ON cases
FOR EACH ROW WHEN (NEW.version <> OLD.version + 1) EXECUTE FUNCTION refuse_stale_version();
CREATE TRIGGER records_version BEFORE UPDATE OF version ON records
FOR EACH ROW WHEN (NEW.version <> OLD.version + 1) EXECUTE FUNCTION refuse_stale_version();

CREATE FUNCTION tick_authority_clock() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN UPDATE authority_clock SET ticks = ticks + 1; RETURN NULL; END $$;
CREATE TRIGGER authority_changed AFTER INSERT OR UPDATE OR DELETE OR TRUNCATE ON authority
FOR EACH STATEMENT EXECUTE FUNCTION tick_authority_clock();
CREATE TRIGGER authority_head_changed AFTER INSERT OR UPDATE OR DELETE OR TRUNCATE ON authority_head
FOR EACH STATEMENT EXECUTE FUNCTION tick_authority_clock();
