use countersign_blocks::Risk;
use countersign_types::Schema;
use indexmap::IndexMap;
use serde_json::Value;

use crate::{Scope, Step, StepKind, Template};

/// The platform's block that reads and writes records.
pub(crate) const BLOCK: &str = "records";

/// A package's `records/` folder.
#[derive(Debug, Clone, Default)]
pub struct Records {
    pub types: IndexMap<String, RecordType>,
    /// The first has the number 1.
    pub migrations: Vec<Migration>,
}

#[derive(Debug, Clone)]
pub struct RecordType {
    pub title: String,
    pub schema: Schema,
    /// The fields that `records.find` can search.
    pub indexed: Vec<String>,
    /// Whether its records stay when the case that wrote them is erased.
    pub outlives_cases: bool,
    /// The fields that a risk rule reads, each with the highest risk of those rules.
    pub guarded: IndexMap<String, Risk>,
    /// The fields that a workflow writes freely, and a person only at this risk: `x-approval`.
    pub by_hand: IndexMap<String, Risk>,
    pub on_change: Option<OnChange>,
}

/// `x-on-change`: the case that opens when a person changes one of these fields.
#[derive(Debug, Clone)]
pub struct OnChange {
    pub fields: Vec<String>,
    /// Gives the case's input, from `record`.
    pub open: Template,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Migration {
    /// The file's name without its ending, like `0001_add_country`.
    pub name: String,
    pub record_type: String,
    /// Gives an object, from `record` as it was before this migration.
    pub set: Template,
    pub remove: Vec<String>,
}

impl Records {
    /// The number of the last migration, or 0.
    pub fn version(&self) -> u32 {
        u32::try_from(self.migrations.len()).unwrap_or(u32::MAX)
    }

    /// Brings a record from version `from` to [`Self::version`]. The error repeats none of its values.
    pub fn migrate(&self, record_type: &str, from: u32, mut values: Value) -> Result<Value, String> {
        let kind =
            self.types.get(record_type).ok_or_else(|| format!("there is no record type `{record_type}`"))?;
        let due = self.migrations.get(from as usize..).ok_or_else(|| {
            format!("the record has version {from}, but the migrations end at {}", self.version())
        })?;
        for migration in due.iter().filter(|migration| migration.record_type == record_type) {
            let set = migration.set.evaluate(&Scope::new().with("record", &values));
            let set = set.map_err(|error| format!("the migration `{}` {error}", migration.name))?;
            if let (Some(fields), Value::Object(set)) = (values.as_object_mut(), set) {
                fields.extend(set);
                fields.retain(|name, _| !migration.remove.contains(name));
            }
        }
        kind.schema
            .check(&values)
            .map_err(|errors| format!("the record does not fit the schema of `{record_type}`: {errors}"))?;
        Ok(values)
    }
}

impl RecordType {
    /// The fields that a person changes only with approval, each with its risk.
    pub fn guarded_from_people(&self) -> IndexMap<String, Risk> {
        let risks = |field: &String| self.guarded.get(field).max(self.by_hand.get(field)).copied();
        self.fields().filter_map(|field| Some((field.clone(), risks(field)?))).collect()
    }

    pub(crate) fn fields(&self) -> impl Iterator<Item = &String> {
        let properties = self.schema.json().get("properties").and_then(Value::as_object);
        properties.into_iter().flat_map(|properties| properties.keys())
    }
}

impl Step {
    /// The operation and the record type, if the step calls the block `records`.
    pub(crate) fn record_call(&self) -> Option<(&str, &str)> {
        let called = match &self.kind {
            StepKind::Tool(operation) => operation,
            StepKind::Action(spec) => &spec.operation,
            _ => return None,
        };
        (called.block == BLOCK).then_some((&called.operation, self.with.field("type")?.literal()?.as_str()?))
    }
}
