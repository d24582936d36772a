-- The case that each sender on a channel wrote to last, by a keyed hash of their address.
CREATE TABLE senders (
    id TEXT PRIMARY KEY,
    version INTEGER NOT NULL,
    case_id TEXT NOT NULL,
    minute INTEGER NOT NULL,
    messages INTEGER NOT NULL -- in that minute
) STRICT;
CREATE INDEX senders_by_case ON senders (case_id);

-- A polled channel's cursor, and which node is polling it or delivering notices.
CREATE TABLE markers (
    id TEXT PRIMARY KEY,
    version INTEGER NOT NULL,
    value TEXT NOT NULL,
    until INTEGER NOT NULL
) STRICT;

CREATE TRIGGER senders_version BEFORE UPDATE OF version ON senders WHEN NEW.version <> OLD.version + 1
BEGIN SELECT RAISE(ABORT, 'stale version'); END;
CREATE TRIGGER markers_version BEFORE UPDATE OF version ON markers WHEN NEW.version <> OLD.version + 1
BEGIN SELECT RAISE(ABORT, 'stale version'); END;

-- When a notice is to go out by chat or mail; 0 once it has, or if its reader has neither.
ALTER TABLE notices ADD COLUMN send_at INTEGER NOT NULL DEFAULT 0;
CREATE INDEX notices_to_send ON notices (send_at);
