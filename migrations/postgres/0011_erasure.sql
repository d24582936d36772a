-- One row for each case or record that was erased. Numbers have no gaps, so each node can follow them.
CREATE TABLE erased (
    number BIGINT PRIMARY KEY,
    subject TEXT COLLATE "C" NOT NULL,
    body TEXT NOT NULL,
    seal BYTEA NOT NULL
);
CREATE INDEX erased_by_subject ON erased (subject);

-- A case that holds a copy from `source`: another case, or the keyed hash of a record's id.
CREATE TABLE copies (
    source TEXT COLLATE "C" NOT NULL,
    case_id TEXT COLLATE "C" NOT NULL,
    seal BYTEA NOT NULL,
    PRIMARY KEY (source, case_id)
);

-- The cases under legal hold, derived from `cases.state`.
CREATE TABLE holds (
    case_id TEXT COLLATE "C" PRIMARY KEY
);

-- Erasures that wait for approval, or are being carried out.
CREATE TABLE erasure_requests (
    id TEXT COLLATE "C" PRIMARY KEY,
    body TEXT NOT NULL,
    seal BYTEA NOT NULL
);

-- The planner's statistics hold sample values, which would outlive an erasure.
ALTER TABLE contents ALTER body SET STATISTICS 0, ALTER salt SET STATISTICS 0;
ALTER TABLE file_chunks ALTER bytes SET STATISTICS 0;
ALTER TABLE records ALTER id SET STATISTICS 0, ALTER body SET STATISTICS 0;
ALTER TABLE record_fields ALTER record SET STATISTICS 0;
ALTER TABLE imports ALTER body SET STATISTICS 0;
ALTER TABLE import_files ALTER bytes SET STATISTICS 0;
ALTER TABLE erasure_requests ALTER body SET STATISTICS 0;
ALTER TABLE case_terms ALTER terms SET STATISTICS 0;
ALTER INDEX case_terms_by_term ALTER 1 SET STATISTICS 0;
