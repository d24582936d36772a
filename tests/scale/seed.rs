//! A year of cases, written in SQL. They copy a real case's state and proposal, so their rows have
//! the real width. They can be listed and found, but not opened, and they have no ledger entries.

use countersign_store::Location;
use countersign_types::Timestamp;

pub const CASES: usize = 1_000_000;
pub const CHARACTERS: [&str; 4] = ["desk", "hiring", "invoices", "papers"];
pub const SPAN_MICROS: i64 = 364 * DAY;
const DAY: i64 = 86_400_000_000;

/// `model` is a real case that waits for an approval, and is the only one so far.
pub async fn seed(database: &Location, model: &str) {
    let postgres = matches!(database, Location::Postgres(_));
    let hex = |number: &str, digits: usize| match postgres {
        true => format!("lpad(to_hex({number}), {digits}, '0')"),
        false => format!("printf('%0{digits}x', {number})"),
    };
    let encoded = |text: &str| match postgres {
        true => format!("encode(convert_to({text}, 'UTF8'), 'hex')"),
        false => format!("lower(hex({text}))"),
    };
    let person = |name: &str| {
        format!(
            "(SELECT substr(key, 8) FROM authority WHERE key LIKE 'person/%' AND body LIKE '%\"{name}@example.org\"%')"
        )
    };
    let (all, own, now) = (person("all"), person("own"), Timestamp::now().micros());
    let (start, step) = (now - SPAN_MICROS - DAY, SPAN_MICROS / CASES as i64);
    let (high, low, serial, colleague) =
        (hex("at / 1000 / 65536", 8), hex("at / 1000 % 65536", 4), hex("n", 12), hex("n % 47", 12));
    let slugs: String =
        CHARACTERS.iter().enumerate().map(|(index, slug)| format!("WHEN {index} THEN '{slug}' ")).collect();

    // Thirty words each: one in every case, ten of a hundred, and eighteen of 20,000.
    let word = |text: String| format!("' ' || shelf || 'w{text}");
    let usual = (0..10).map(|k| word(format!("usual' || ({} + (n * {} / 64) % 10)", k * 10, 131 + 58 * k)));
    let seldom = (0..18).map(|k| word(format!("seldom' || ((n * {}) % 20011)", 7919 + 613 * k)));
    let words = usual.chain(seldom).collect::<Vec<_>>().join(" || ");
    let (slug, outcome) = (encoded("slug"), encoded("outcome"));
    let counts = |opener: &str, grouped: &str| {
        format!(
            "INSERT INTO case_counts SELECT {opener}, slug, measure, at / {DAY}, count(*) FROM seed,
             (SELECT 'opened' AS measure UNION ALL SELECT 'asked' UNION ALL SELECT 'open' UNION ALL SELECT 'closed'
              UNION ALL SELECT 'decided') AS measures
             WHERE measure IN ('opened', 'asked') OR (measure = 'open') = (status NOT IN ('done', 'cancelled'))
             GROUP BY {grouped} slug, measure, at / {DAY};"
        )
    };
    let (everyone, each) = (counts("''", ""), counts("opener", "opener,"));
    let bands = (0..8).map(|band| format!("SELECT {band} AS band")).collect::<Vec<_>>().join(" UNION ALL ");
    let settings = match postgres {
        true => "SET work_mem = '256MB'; SET jit = off",
        false => "PRAGMA synchronous = off; PRAGMA cache_size = -1000000; PRAGMA temp_store = memory; BEGIN",
    };
    let script = format!(
        "{settings};
        CREATE TEMP TABLE seed AS
        WITH RECURSIVE numbers (n) AS (SELECT CAST(1 AS BIGINT) UNION ALL SELECT n + 1 FROM numbers WHERE n < {CASES}),
        cast_of AS (
            SELECT n, {start} + n * {step} AS at,
                CASE WHEN n <= 2000 AND n % 10 = 0 THEN 'rare' ELSE CASE n / 7 % 4 {slugs} END END AS slug,
                CASE WHEN n % 20 = 0 THEN 'waiting' WHEN n % 1000 = 1 THEN 'needs_person' WHEN n % 100 = 2 THEN 'cancelled'
                    WHEN n % 100000 = 3 THEN 'running' ELSE 'done' END AS status
            FROM numbers)
        SELECT n, at, slug, status, (n + 1) / 8192 AS shelf, {high} || '-' || {low} || '-7000-8000-' || {serial} AS id,
            CASE WHEN n % 10000 IN (5000, 5007) THEN {own} WHEN n % 11 = 0 THEN {all}
                ELSE '00000000-0000-7000-8000-' || {colleague} END AS opener,
            CASE WHEN status <> 'done' THEN '' WHEN n % 50000 = 5 THEN 'withdrawn' WHEN n % 10 = 4 THEN 'rejected'
                ELSE 'completed' END AS outcome,
            CASE WHEN slug IN ('desk', 'invoices') THEN at + 14 * {DAY} ELSE 0 END AS due,
            CASE WHEN n % 90 = 0 THEN {all} ELSE '' END AS holder
        FROM cast_of;

        INSERT INTO cases (id, version, slug, status, opened_by, opened_at, title, package, outcome, due_at, assignee, state, seal)
        SELECT seed.id, 1, seed.slug, seed.status, opener, at, title, package, seed.outcome, due, holder, state, seal
        FROM seed CROSS JOIN (SELECT * FROM cases WHERE id = '{model}') AS model;

        INSERT INTO contents (owner, digest, bulky, salt, body)
        SELECT id, digest, 0, salt, '\"Request ' || n || ' about a charge\"' FROM seed CROSS JOIN
        (SELECT digest, salt FROM contents WHERE owner = '{model}' AND digest = (SELECT title FROM cases WHERE id = '{model}')) AS title;

        INSERT INTO contents (owner, digest, bulky, salt, body)
        SELECT id, digest, 0, salt, body FROM seed CROSS JOIN
        (SELECT digest, salt, body FROM contents WHERE owner = '{model}' AND digest = (SELECT content FROM inbox)) AS proposal
        WHERE status = 'waiting';

        INSERT INTO inbox (id, kind, case_id, slug, opened_by, title, step, grade, content, operation, needed, assignee, barred, created_at, due_at)
        SELECT seed.id || '-1', kind, seed.id, seed.slug, opener, title, step, grade, content, operation, needed, '', barred, at, at + 3 * {DAY}
        FROM seed CROSS JOIN (SELECT * FROM inbox) AS model WHERE status = 'waiting';

        INSERT INTO followed_cases SELECT n + 1, id, '[]' FROM seed;
        UPDATE follower SET numbered = {CASES} + 1;

        INSERT INTO case_terms (rowid, terms)
        SELECT n + 1, shelf || 'c' || {slug} || ' ' || shelf || 'p' || substr(opener, 29)
            || ' ' || shelf || 's' || CASE WHEN status IN ('waiting', 'running') THEN 'underway' ELSE replace(status, '_', '') END
            || ' ' || shelf || 'a' || substr(holder, 29) || ' ' || shelf || 'o' || {outcome}
            || CASE WHEN due BETWEEN 1 AND {now} AND status NOT IN ('done', 'cancelled') THEN ' ' || shelf || 'l' ELSE '' END
            || ' ' || shelf || 'wcommon ' || shelf || 'w' || substr(id, 29) || {words}
            || CASE WHEN n % 200000 = 7 THEN ' ' || shelf || 'wneedle' ELSE '' END
            || CASE WHEN n < {CASES} / 4 THEN ' ' || shelf || 'wbygone' ELSE '' END
        FROM seed;

        {everyone} {each}
        INSERT INTO case_counts SELECT opened_by, slug, measure || band, day, amount / 8 + 1
        FROM case_counts CROSS JOIN ({bands}) AS bands WHERE measure = 'decided';
        DELETE FROM case_counts WHERE measure = 'decided'"
    );
    database.execute(&if postgres { script } else { format!("{script}; COMMIT") }).await.unwrap();
    if postgres {
        // As autovacuum would have, over the year.
        database.execute("VACUUM ANALYZE").await.unwrap();
    }
}
