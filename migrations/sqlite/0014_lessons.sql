-- Both tables only help to find cases, and grant nothing. Lessons and examples are in their case's
-- sealed state, their words in its contents, and each promotion in `authority`.
CREATE TABLE lessons (
    case_id TEXT NOT NULL,
    number INTEGER NOT NULL,
    slug TEXT NOT NULL,
    opened_by TEXT NOT NULL,
    state TEXT NOT NULL,
    -- A keyed hash of the candidate's words, which finds its repeats.
    likeness TEXT NOT NULL,
    -- When it entered its state, as text that sorts and is unique.
    place TEXT NOT NULL,
    PRIMARY KEY (case_id, number)
) STRICT;
CREATE INDEX lessons_by_state ON lessons (state, place);
CREATE INDEX lessons_by_likeness ON lessons (likeness, state, place);

CREATE TABLE case_examples (
    case_id TEXT NOT NULL,
    step TEXT NOT NULL,
    slug TEXT NOT NULL,
    opened_by TEXT NOT NULL,
    skill TEXT NOT NULL,
    live INTEGER NOT NULL,
    PRIMARY KEY (case_id, step)
) STRICT;
CREATE INDEX case_examples_by_skill ON case_examples (slug, skill, case_id);
