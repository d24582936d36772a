-- Both tables only help to find cases, and grant nothing. Lessons and examples are in their case's
-- sealed state, their words in its contents, and each promotion in `authority`.
CREATE TABLE lessons (
    case_id TEXT COLLATE "C" NOT NULL,
    number BIGINT NOT NULL,
    slug TEXT COLLATE "C" NOT NULL,
    opened_by TEXT COLLATE "C" NOT NULL,
    state TEXT COLLATE "C" NOT NULL,
    -- A keyed hash of the candidate's words, which finds its repeats.
    likeness TEXT COLLATE "C" NOT NULL,
    -- When it entered its state, as text that sorts and is unique.
    place TEXT COLLATE "C" NOT NULL,
    PRIMARY KEY (case_id, number)
);
CREATE INDEX lessons_by_state ON lessons (state, place);
CREATE INDEX lessons_by_likeness ON lessons (likeness, state, place);

CREATE TABLE case_examples (
    case_id TEXT COLLATE "C" NOT NULL,
    step TEXT COLLATE "C" NOT NULL,
    slug TEXT COLLATE "C" NOT NULL,
    opened_by TEXT COLLATE "C" NOT NULL,
    skill TEXT COLLATE "C" NOT NULL,
    live BIGINT NOT NULL,
    PRIMARY KEY (case_id, step)
);
CREATE INDEX case_examples_by_skill ON case_examples (slug, skill, case_id);
