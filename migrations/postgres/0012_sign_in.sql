-- A person can list their sessions. Earlier ones name nobody, so they end.
DELETE FROM sign_ins WHERE body LIKE '%"session"%';
ALTER TABLE sign_ins ADD COLUMN person TEXT COLLATE "C" NOT NULL DEFAULT '';
CREATE INDEX sign_ins_by_person ON sign_ins (person);

-- Recent attempts at a password or a code. `subject` is a keyed hash of what they count against.
CREATE TABLE guesses (
    id TEXT COLLATE "C" PRIMARY KEY,
    subject TEXT COLLATE "C" NOT NULL,
    number BIGINT NOT NULL,
    expires_at BIGINT NOT NULL
);
CREATE INDEX guesses_by_subject ON guesses (subject);
CREATE INDEX guesses_by_expiry ON guesses (expires_at);
