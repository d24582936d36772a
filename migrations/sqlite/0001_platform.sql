-- Times are microseconds since 1970. A `seal` is an HMAC under the instance key.

-- People, tokens, installed characters, settings and stop switches.
CREATE TABLE authority (
    key TEXT PRIMARY KEY,
    body TEXT NOT NULL,
    seal BLOB NOT NULL
) STRICT;

-- One row. Its seal covers the seals of all rows above, so none can be removed or put back.
CREATE TABLE authority_head (
    id INTEGER PRIMARY KEY,
    version INTEGER NOT NULL,
    seal BLOB NOT NULL
) STRICT;

-- One row. Triggers advance it, so a node sees with one read whether its copy of `authority` is current.
CREATE TABLE authority_clock (
    id INTEGER PRIMARY KEY,
    ticks INTEGER NOT NULL
) STRICT;
INSERT INTO authority_clock VALUES (1, 0);

-- Sign-in sessions and one-time links, by the hash of their secret.
CREATE TABLE sign_ins (
    hash TEXT PRIMARY KEY,
    version INTEGER NOT NULL,
    expires_at INTEGER NOT NULL,
    body TEXT NOT NULL,
    seal BLOB NOT NULL
) STRICT;
CREATE INDEX sign_ins_by_expiry ON sign_ins (expires_at);

CREATE TABLE packages (
    digest TEXT PRIMARY KEY,
    files TEXT NOT NULL
) STRICT;

-- `state` is the truth, votes included, and holds no content. The other columns serve lists.
CREATE TABLE cases (
    id TEXT PRIMARY KEY,
    version INTEGER NOT NULL,
    slug TEXT NOT NULL,
    status TEXT NOT NULL,
    opened_by TEXT NOT NULL,
    opened_at INTEGER NOT NULL,
    title TEXT NOT NULL,
    package TEXT NOT NULL,
    outcome TEXT NOT NULL,
    due_at INTEGER NOT NULL, -- 0 without a deadline
    assignee TEXT NOT NULL,
    state TEXT NOT NULL,
    seal BLOB NOT NULL
) STRICT;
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
    owner TEXT NOT NULL,
    digest TEXT NOT NULL,
    bulky INTEGER NOT NULL,
    salt BLOB NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (owner, digest)
) STRICT;

CREATE TABLE file_chunks (
    case_id TEXT NOT NULL,
    file_id TEXT NOT NULL,
    position INTEGER NOT NULL,
    bytes BLOB NOT NULL,
    PRIMARY KEY (case_id, file_id, position)
) STRICT;

-- The Idempotency-Key of each request that opened a case, and of each action that wrote a record.
CREATE TABLE request_keys (
    key TEXT PRIMARY KEY,
    case_id TEXT NOT NULL,
    fingerprint BLOB NOT NULL
) STRICT;
CREATE INDEX request_keys_by_case ON request_keys (case_id);

-- The approvals and tasks that wait for people, derived from `cases.state`.
CREATE TABLE inbox (
    id TEXT PRIMARY KEY,
    kind TEXT NOT NULL,
    case_id TEXT NOT NULL,
    slug TEXT NOT NULL,
    opened_by TEXT NOT NULL,
    title TEXT NOT NULL,
    step TEXT NOT NULL,
    grade TEXT NOT NULL,
    content TEXT NOT NULL,
    operation TEXT NOT NULL,
    needed INTEGER NOT NULL,
    assignee TEXT NOT NULL,
    barred TEXT NOT NULL,
    created_at INTEGER NOT NULL,
    due_at INTEGER NOT NULL
) STRICT;
CREATE INDEX inbox_by_urgency ON inbox (kind, slug, due_at, id, opened_by, assignee);

-- When each case next needs a worker, by lane, derived from `cases.state`.
CREATE TABLE jobs (
    id TEXT PRIMARY KEY,
    lane TEXT NOT NULL,
    due_at INTEGER NOT NULL,
    case_id TEXT NOT NULL
) STRICT;
CREATE INDEX jobs_by_lane ON jobs (lane, due_at);

-- Reminders and hand-overs. They hold no content.
CREATE TABLE notices (
    id TEXT PRIMARY KEY,
    person TEXT NOT NULL,
    kind TEXT NOT NULL,
    case_id TEXT NOT NULL,
    created_at INTEGER NOT NULL
) STRICT;
CREATE INDEX notices_by_person ON notices (person, created_at);
CREATE INDEX notices_by_age ON notices (created_at);
CREATE INDEX notices_by_case ON notices (case_id);

-- A character's own data. The id is `slug/type/key`. A deleted record stays, without values.
CREATE TABLE records (
    id TEXT PRIMARY KEY,
    version INTEGER NOT NULL,
    live INTEGER NOT NULL,
    body TEXT NOT NULL,
    seal BLOB NOT NULL
) STRICT;
-- A body begins with the record's own id: {"id":"...
CREATE INDEX records_by_own_id ON records (substr(body, 8, 36));

-- A keyed hash of each indexed field's value, or '' if it has none.
CREATE TABLE record_fields (
    record TEXT NOT NULL,
    field TEXT NOT NULL,
    hash TEXT NOT NULL,
    PRIMARY KEY (record, field)
) STRICT;
CREATE INDEX record_fields_by_value ON record_fields (hash, record);

CREATE TABLE alarms (
    id TEXT PRIMARY KEY,
    raised_at INTEGER NOT NULL,
    message TEXT NOT NULL
) STRICT;

-- A versioned row changes only from the version that its writer read.
CREATE TRIGGER authority_head_version BEFORE UPDATE OF version ON authority_head WHEN NEW.version <> OLD.version + 1
BEGIN SELECT RAISE(ABORT, 'stale version'); END;
CREATE TRIGGER sign_ins_version BEFORE UPDATE OF version ON sign_ins WHEN NEW.version <> OLD.version + 1
BEGIN SELECT RAISE(ABORT, 'stale version'); END;
CREATE TRIGGER cases_version BEFORE UPDATE OF version ON cases WHEN NEW.version <> OLD.version + 1
BEGIN SELECT RAISE(ABORT, 'stale version'); END;
CREATE TRIGGER records_version BEFORE UPDATE OF version ON records WHEN NEW.version <> OLD.version + 1
BEGIN SELECT RAISE(ABORT, 'stale version'); END;

CREATE TRIGGER authority_insert AFTER INSERT ON authority BEGIN UPDATE authority_clock SET ticks = ticks + 1; END;
CREATE TRIGGER authority_update AFTER UPDATE ON authority BEGIN UPDATE authority_clock SET ticks = ticks + 1; END;
CREATE TRIGGER authority_delete AFTER DELETE ON authority BEGIN UPDATE authority_clock SET ticks = ticks + 1; END;
CREATE TRIGGER authority_head_insert AFTER INSERT ON authority_head BEGIN UPDATE authority_clock SET ticks = ticks + 1; END;
CREATE TRIGGER authority_head_update AFTER UPDATE ON authority_head BEGIN UPDATE authority_clock SET ticks = ticks + 1; END;
CREATE TRIGGER authority_head_delete AFTER DELETE ON authority_head BEGIN UPDATE authority_clock SET ticks = ticks + 1; END;
