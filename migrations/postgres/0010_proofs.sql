-- Each change of the signing key. The new key signs the checkpoints larger than `size`, and is
-- derived from the instance key and `salt`. `note` names it, and is signed by the key before it.
CREATE TABLE ledger_keys (
    size BIGINT PRIMARY KEY,
    note TEXT NOT NULL,
    salt BYTEA NOT NULL
);

-- `countersign restore` leaves a row here. It holds the gateway until a sealed grant takes its place.
CREATE TABLE restored (
    id BIGINT PRIMARY KEY
);
