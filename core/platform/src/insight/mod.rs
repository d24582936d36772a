//! Search and statistics. Both read tables that a follower of the ledger keeps in the background,
//! so a change to a case pays nothing for them.

mod audience;
mod counts;
mod follow;
mod search;
mod statistics;
mod terms;
pub mod words;

use countersign_store::{
    Column::{Int, Text},
    OnConflict, Table,
};
pub use counts::DECISION_TIMES;
pub use statistics::{AGES, DayFigures, Figures, Statistics};
pub use terms::each_text;

// `migrations/*/0004_search.sql` says what each is for.

static FOLLOWER: Table = Table {
    name: "follower",
    columns: &[Int("id"), Int("version"), Int("position"), Int("numbered")],
    key_columns: 1,
    on_conflict: OnConflict::Replace,
};

static FOLLOWED_CASES: Table = Table {
    name: "followed_cases",
    columns: &[Int("number"), Text("case_id"), Text("counted")],
    key_columns: 1,
    on_conflict: OnConflict::Replace,
};

static CASE_COUNTS: Table = Table {
    name: "case_counts",
    columns: &[Text("opened_by"), Text("slug"), Text("measure"), Int("day"), Int("amount")],
    key_columns: 4,
    on_conflict: OnConflict::Add,
};
