-- The case that each sender on a channel wrote to last, by a keyed hash of their address.
CREATE TABLE senders (
    id TEXT COLLATE "C" PRIMARY KEY,
    version BIGINT NOT NULL,
    case_id TEXT COLLATE "C" NOT NULL,
    minute BIGINT NOT NULL,
    messages BIGINT NOT NULL -- in that minute
);
CREATE INDEX senders_by_case ON senders (case_id);

-- A polled channel's cursor, and which node is polling it or delivering notices.
CREATE TABLE markers (
    id TEXT COLLATE "C" PRIMARY KEY,
    version BIGINT NOT NULL,
    value TEXT NOT NULL,
    until BIGINT NOT NULL
);

CREATE TRIGGER senders_version BEFORE UPDATE OF version ON senders
FOR EACH ROW WHEN (NEW.version <> OLD.version + 1) EXECUTE FUNCTION refuse_stale_version();
CREATE TRIGGER markers_version BEFORE UPDATE OF version ON markers
FOR EACH ROW WHEN (NEW.version <> OLD.version + 1) EXECUTE FUNCTION refuse_stale_version();

-- When a notice is to go out by chat or mail; 0 once it has, or if its reader has neither.
ALTER TABLE notices ADD COLUMN send_at BIGINT NOT NULL DEFAULT 0;
CREATE INDEX notices_to_send ON notices (send_at);
