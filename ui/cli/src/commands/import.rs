use std::{collections::BTreeSet, path::PathBuf};

use anyhow::{Context, Result, ensure};
use countersign_platform::{
    Forecast, ImportOptions, ImportTarget, NewImport, Why,
    spreadsheet::{DateOrder, DecimalMark, MOST_BYTES, Stated, Table},
};

use super::{existing_operator, say};
use crate::config::Config;

#[derive(clap::Args)]
pub struct Options {
    character: String,
    /// CSV or XLSX
    file: PathBuf,
    /// The member of staff in whose name it is imported
    #[arg(long = "as", value_name = "EMAIL")]
    email: String,
    /// Write records of this type, instead of opening cases
    #[arg(long, value_name = "TYPE")]
    records: Option<String>,
    /// The field whose value is each record's key [default: a column headed Key]
    #[arg(long, value_name = "FIELD", requires = "records")]
    key: Option<String>,
    /// Settles 1.234, where its column does not
    #[arg(long, value_parser = ["point", "comma"])]
    decimal_mark: Option<String>,
    /// Settles 01/02/2027, where its column does not
    #[arg(long, value_parser = ["day-first", "month-first"])]
    date_order: Option<String>,
    /// Print each row as JSON, and import nothing
    #[arg(long)]
    dry_run: bool,
}

pub async fn run(config: &Config, options: Options) -> Result<()> {
    let Options { character, file, email, records, key, decimal_mark, date_order, dry_run } = options;
    let (mut bytes, unreadable) = (Vec::new(), || format!("cannot read {}", file.display()));
    let source = std::fs::File::open(&file).with_context(unreadable)?;
    std::io::copy(&mut std::io::Read::take(source, MOST_BYTES as u64 + 1), &mut bytes)
        .with_context(unreadable)?;
    let stated = Stated {
        decimal_mark: decimal_mark
            .map(|mark| if mark == "point" { DecimalMark::Point } else { DecimalMark::Comma }),
        date_order: date_order
            .map(|order| if order == "day-first" { DateOrder::DayFirst } else { DateOrder::MonthFirst }),
    };
    let keyed = records.is_some();
    let (target, options) = (ImportTarget { character, records }, ImportOptions { stated, key });
    let new = NewImport { target, options, name: file.display().to_string(), bytes };

    let mut shown = Ok(());
    let inspect = |table: &Table, forecast: &[Forecast]| {
        shown =
            preview(table, forecast).and_then(|()| if dry_run { print_rows(table, keyed) } else { Ok(()) });
        shown.is_ok() && !dry_run
    };
    let progress = existing_operator(config).await?.import_as(&email, new, inspect).await?;
    match progress {
        Some(rows) if keyed => say!(
            "Saved: {}. Waiting for approval: {}. Already there: {}.",
            rows.done,
            rows.proposed,
            rows.already
        ),
        Some(rows) => say!("Opened: {}. Opened before: {}.", rows.done, rows.already),
        None => {}
    }
    shown
}

fn preview(table: &Table, forecast: &[Forecast]) -> Result<()> {
    // The file's words must not steer the terminal.
    let note = |line: String| eprintln!("{}", line.replace(char::is_control, " "));
    table.notes.iter().cloned().for_each(note);
    for column in table.columns.iter().filter(|column| column.field.is_none()) {
        note(format!("Column {} ({}) matches no field, and is left out.", column.letters, column.heading));
    }
    table.problems.iter().map(ToString::to_string).for_each(note);
    ensure!(table.bad_rows == 0, "nothing was imported. Rows with errors: {}", table.bad_rows);
    // Only the server knows whether its model can be used.
    for (always, lead) in [(true, "In every case"), (false, "In some cases")] {
        let steps = forecast.iter().filter(|step| step.why != Why::NoModel && step.always == always);
        let titles = BTreeSet::from_iter(steps.map(|Forecast { step, .. }| format!("“{step}”")));
        if !titles.is_empty() {
            note(format!("{lead}, these steps go to a person: {}.", Vec::from_iter(titles).join(", ")));
        }
    }
    Ok(())
}

fn print_rows(table: &Table, keyed: bool) -> Result<()> {
    for row in &table.rows {
        let mut value = if keyed {
            serde_json::json!({ "key": row.key, "values": row.value })
        } else {
            row.value.clone()
        };
        value.sort_all_objects();
        say!("{value}");
    }
    Ok(())
}
