//! Full-text search: the only query that is written for each database.

use sea_query::{Expr, Func, Query, SelectStatement};

use crate::{
    Column::{Int, Text},
    OnConflict, Store, Table,
    connect::Upkeep,
};

/// Each case's number, and its terms with a space between them. Both databases take a term as it
/// is, provided that its ASCII characters are digits and small letters.
pub static CASE_TERMS: Table = Table {
    name: "case_terms",
    columns: &[Int("rowid"), Text("terms")],
    key_columns: 1,
    on_conflict: OnConflict::Supersede,
};

/// What a row of [`CASE_TERMS`] must hold. No list may be empty.
#[derive(Debug, Clone)]
pub enum Match {
    Term(String),
    Prefix(String),
    All(Vec<Match>),
    Any(Vec<Match>),
}

struct Syntax {
    quote: char,
    prefix: &'static str,
    and: &'static str,
    or: &'static str,
}

const FTS5: Syntax = Syntax { quote: '"', prefix: "*", and: " AND ", or: " OR " };
const TSQUERY: Syntax = Syntax { quote: '\'', prefix: ":*", and: " & ", or: " | " };

impl Match {
    fn written(&self, syntax: &Syntax) -> String {
        let quoted = |term: &str| {
            let plain = term.replace(|c: char| c.is_ascii() && !c.is_ascii_alphanumeric(), "");
            format!("{0}{plain}{0}", syntax.quote)
        };
        let joined = |parts: &[Self], by| {
            format!("({})", parts.iter().map(|part| part.written(syntax)).collect::<Vec<_>>().join(by))
        };
        match self {
            Self::Term(term) => quoted(term),
            Self::Prefix(start) => quoted(start) + syntax.prefix,
            Self::All(parts) => joined(parts, syntax.and),
            Self::Any(parts) => joined(parts, syntax.or),
        }
    }
}

impl Store {
    /// Selects the `rowid` of each match.
    pub fn matching(&self, wanted: &Match) -> SelectStatement {
        let mut query = Query::select();
        query.column("rowid");
        match self.upkeep {
            Upkeep::Sqlite(_) => query
                .from(CASE_TERMS.name)
                .and_where(Expr::cust_with_values("case_terms MATCH ?", [wanted.written(&FTS5)])),
            Upkeep::Postgres(_) => {
                query.from_function(Func::cust("cases_with_terms").arg(wanted.written(&TSQUERY)), "found")
            }
        }
        .take()
    }
}
