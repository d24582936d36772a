//! Matches columns to fields, and checks each row.

use std::{collections::HashMap, fmt};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{
    Key, Layout, MOST_ROWS, Stated, Unreadable,
    column::{Reader, spelled},
    field::{Field, Fields, fold},
    sheet::{Line, Sheet, letters, too_many},
};

const MOST_PROBLEMS: usize = 200;
const TOTALS: [&str; 9] =
    ["total", "totals", "grandtotal", "sum", "summe", "gesamt", "totaal", "totale", "suma"];
const MOST_COLUMNS: usize = 500;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Table {
    pub columns: Vec<Column>,
    /// Those without problems.
    pub rows: Vec<Row>,
    pub bad_rows: usize,
    /// The first few hundred.
    pub problems: Vec<Problem>,
    pub notes: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Column {
    pub letters: String,
    pub heading: String,
    /// The dotted name and the title of the field that it fills. Without one it is left out.
    pub field: Option<(String, String)>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Row {
    /// As a spreadsheet program shows it.
    pub number: usize,
    /// Empty under [`Key::None`].
    pub key: String,
    pub value: Value,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Problem {
    pub row: usize,
    /// Like "C (Amount)". Empty if no one column is to blame.
    pub column: String,
    pub cause: String,
}

/// A column that fills a field.
struct Source<'f> {
    field: &'f Field,
    label: String,
    reader: Reader<'f>,
}

struct Rows<'f> {
    sources: HashMap<usize, Source<'f>>,
    fields: &'f Fields,
    layout: Layout<'f>,
    width: Option<usize>,
    /// The row in which each key first came.
    keys: HashMap<String, usize>,
}

impl Table {
    pub(crate) fn of(
        sheet: Sheet,
        fields: &Fields,
        layout: Layout<'_>,
        stated: Stated,
    ) -> Result<Self, Unreadable> {
        let wanted = || fields.headings().collect::<Vec<_>>().join(", ");
        let found = sheet.headings(fields).and_then(|(_, at)| sheet.lines.get(at..)?.split_first());
        let (headings, lines) = found.ok_or_else(|| {
            Unreadable(format!("No row holds headings. Put these above the columns: {}.", wanted()))
        })?;
        // Exports repeat the headings on each page.
        let mut lines: Vec<_> = lines.iter().filter(|line| line.cells != headings.cells).collect();
        match lines.len() {
            0 => {
                return Err(Unreadable(format!(
                    "There are no rows below the headings in row {}.",
                    headings.number
                )));
            }
            rows if rows > MOST_ROWS => return Err(too_many()),
            _ => {}
        }
        let mut table = Self { notes: sheet.notes.clone(), ..Self::default() };
        if headings.number > sheet.lines.first().map_or(0, |first| first.number) {
            table.notes.push(format!(
                "The headings are in row {}. What is above them was left out.",
                headings.number
            ));
        }
        let sources = table.match_columns(headings, &lines, fields, stated)?;
        if let Some(total) = lines.split_last().filter(|(last, above)| is_total(last, above, &sources)) {
            table
                .notes
                .push(format!("Row {} is the total of the rows above it, and was left out.", total.0.number));
            lines.pop();
        }
        let mut rows = Rows { sources, fields, layout, width: headings.width, keys: HashMap::new() };
        for line in lines {
            match rows.read(line) {
                Ok(row) => table.rows.push(row),
                Err(problems) => {
                    table.bad_rows += 1;
                    table.problems.extend(problems.into_iter().take(MOST_PROBLEMS - table.problems.len()));
                }
            }
        }
        Ok(table)
    }

    /// Sets aside each row whose value `cause` finds fault with.
    pub fn refuse(&mut self, cause: impl Fn(&Value) -> Option<String>) {
        self.rows.retain(|row| {
            let Some(cause) = cause(&row.value) else { return true };
            self.bad_rows += 1;
            if self.problems.len() < MOST_PROBLEMS {
                self.problems.push(Problem { row: row.number, column: String::new(), cause });
            }
            false
        });
    }

    fn match_columns<'f>(
        &mut self,
        headings: &Line,
        lines: &[&Line],
        fields: &'f Fields,
        stated: Stated,
    ) -> Result<HashMap<usize, Source<'f>>, Unreadable> {
        let mut columns = std::collections::BTreeMap::<usize, (&str, Vec<_>)>::new();
        columns.extend(headings.cells.iter().map(|(at, cell)| (*at, (cell.text(), Vec::new()))));
        for (at, cell) in lines.iter().flat_map(|line| &line.cells) {
            columns.entry(*at).or_default().1.push(cell);
        }
        if columns.len() > MOST_COLUMNS {
            return Err(Unreadable(format!("The file has more than {MOST_COLUMNS} filled columns.")));
        }
        let (mut sources, mut taken) = (HashMap::new(), HashMap::new());
        for (at, (heading, cells)) in columns {
            let (letters, field) =
                (letters(at), fields.headed(heading).and_then(|index| fields.all.get(index)));
            if let Some(field) = field {
                if let Some(other) = taken.insert(&field.path, letters.clone()) {
                    let title = &field.title;
                    return Err(Unreadable(format!(
                        "Columns {other} and {letters} are both “{title}”. Remove one."
                    )));
                }
                let reader = Reader::new(&field.kind, cells.into_iter(), stated);
                sources.insert(at, Source { field, label: format!("{letters} ({heading:.60})"), reader });
            }
            let field = field.map(|field| (field.name(), field.title.clone()));
            self.columns.push(Column { letters, heading: format!("{heading:.100}"), field });
        }
        let missing = fields.all.iter().zip(fields.headings());
        let missing = missing.filter(|(field, _)| field.required && !taken.contains_key(&field.path));
        match missing.map(|(_, heading)| format!("“{heading}”")).collect::<Vec<_>>().join(" or ") {
            none if none.is_empty() => Ok(sources),
            missing => Err(Unreadable(format!(
                "No column in row {} is headed {missing}. Add it, or rename the column that holds it.",
                headings.number
            ))),
        }
    }
}

impl Rows<'_> {
    fn read(&mut self, line: &Line) -> Result<Row, Vec<Problem>> {
        let problem = |column: &str, cause| Problem { row: line.number, column: column.to_owned(), cause };
        if let Some((at, _)) =
            line.cells.last().filter(|(at, _)| self.width.is_some_and(|width| *at >= width))
        {
            let cause = "The row has more cells than there are headings. Put quotes around a value that holds the separator";
            return Err(vec![problem(&letters(*at), cause.to_owned())]);
        }
        let (mut value, mut own_key, mut faults) = (json!({}), None, Vec::new());
        for field in &self.fields.all {
            field.default.iter().for_each(|default| place(&mut value, &field.path, default.clone()));
        }
        for (source, cell) in line.cells.iter().filter_map(|(at, cell)| Some((self.sources.get(at)?, cell))) {
            match source.reader.read(cell) {
                Ok(read) if source.field.path.is_empty() => own_key = Some(read),
                Ok(read) => place(&mut value, &source.field.path, read),
                Err(cause) => faults.push((source.field.name(), cause)),
            }
        }
        let errors = self.layout.schema.check(&value).err().into_iter().flat_map(|errors| errors.0);
        let mut later: Vec<_> = errors.map(|error| (error.field, error.message)).collect();
        let mut key = String::new();
        if self.layout.key != Key::None {
            let name = if let Key::Field(name) = self.layout.key { name } else { "key" };
            key = own_key.as_ref().or(value.get(name)).map(spelled).unwrap_or_default();
            let first = *self.keys.entry(key.clone()).or_insert(line.number);
            let cause = match key.chars().count() {
                0 => Some("is required".to_owned()),
                length if length > 200 || key.contains(char::is_control) => {
                    Some("must be one line of up to 200 characters".to_owned())
                }
                _ => (first != line.number).then(|| format!("is the same as in row {first}")),
            };
            later.extend(cause.map(|cause| (name.to_owned(), cause)));
        }
        for (name, cause) in later {
            // What could not be read was left out, and is not also missing.
            if faults.iter().all(|(known, _)| *known != name) {
                faults.push((name, cause));
            }
        }
        if faults.is_empty() {
            return Ok(Row { number: line.number, key, value });
        }
        let explained = faults.into_iter().map(|(name, cause)| {
            let holds =
                |source: &&Source<'_>| format!("{name}.").starts_with(&format!("{}.", source.field.name()));
            match self.sources.values().find(holds) {
                Some(source) => problem(&source.label, format!("{} {cause}", source.field.title)),
                None if name.is_empty() => problem("", format!("The row {cause}")),
                None => problem("", format!("“{name}” {cause}")),
            }
        });
        Err(explained.collect())
    }
}

/// Its label is not enough, since a firm can be called Total.
fn is_total(last: &Line, above: &[&Line], sources: &HashMap<usize, Source<'_>>) -> bool {
    let labelled = last.cells.iter().any(|(_, cell)| TOTALS.contains(&fold(cell.text()).as_str()));
    let adds_up = |(at, total): &(usize, _)| {
        let column = above.iter().flat_map(|line| &line.cells).filter(|(column, _)| column == at);
        sources.get(at).is_some_and(|source| source.reader.adds_up(column.map(|(_, cell)| cell), total))
    };
    labelled && !above.is_empty() && last.cells.iter().any(adds_up)
}

fn place(into: &mut Value, path: &[String], value: Value) {
    match (path.split_first(), into) {
        (Some((name, rest)), Value::Object(fields)) => {
            place(fields.entry(name).or_insert(json!({})), rest, value)
        }
        (_, into) => *into = value,
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let separator = if self.column.is_empty() { "" } else { ", column " };
        write!(f, "Row {}{separator}{}: {}.", self.row, self.column, self.cause)
    }
}
