//! Writes a query as SQL, with its limit as a number and every other value as a parameter.
//!
//! Both databases would plan a statement again at each use if its limit were a parameter.

use std::fmt::{self, Display, Write};

use sea_query::{QueryBuilder, SelectStatement, SqlWriter, SqlWriterValues, Value, Values};

pub fn build(query: &SelectStatement, dialect: impl QueryBuilder) -> (String, Values) {
    let (placeholder, numbered) = dialect.placeholder();
    let mut sql = Sql(SqlWriterValues::new(placeholder, numbered));
    query.build_collect_into(dialect, &mut sql);
    sql.0.into_parts()
}

struct Sql(SqlWriterValues);

impl SqlWriter for Sql {
    fn push_param<T: QueryBuilder>(&mut self, value: Value, dialect: &T) {
        match value {
            // No column is unsigned, so this is a limit or an offset. Writing to a string cannot fail.
            Value::BigUnsigned(Some(rows)) => write!(self.0, "{}", rows.min(i64::MAX as u64)).unwrap_or(()),
            value => self.0.push_param(value, dialect),
        }
    }

    fn as_writer(&mut self) -> &mut dyn Write {
        self
    }
}

impl Write for Sql {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.0.write_str(text)
    }
}

impl Display for Sql {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

#[cfg(test)]
mod tests {
    use sea_query::{Expr, ExprTrait, PostgresQueryBuilder, Query};

    #[test]
    fn only_the_limit_is_written_out() {
        let mut query = Query::select();
        query.column("id").from("jobs").and_where(Expr::col("lane").eq("'")).limit(u64::MAX);
        let (sql, values) =
            super::build(query.and_where(Expr::col("due_at").lt(7_i64)), PostgresQueryBuilder);
        let expected =
            r#"SELECT "id" FROM "jobs" WHERE "lane" = $1 AND "due_at" < $2 LIMIT 9223372036854775807"#;
        assert_eq!((sql.as_str(), values.0), (expected, vec!["'".into(), 7_i64.into()]));
    }
}
