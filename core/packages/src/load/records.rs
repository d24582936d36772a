//! Reads `records/`, and checks the steps that call the block `records`.

use countersign_blocks::{Catalog, Risk};
use serde_json::{Value, json};

use super::{
    document::{Document, Report},
    node::{Node, all, optional},
    schema::{descend, pointer_of},
};
use crate::{
    ActionSpec, Expr, Files, Migration, OnChange, OperationRef, Origin, RecordType, Records, Step, StepKind,
    Template, Workflow,
    diagnostic::suggest,
    expr::Language,
    records::BLOCK,
    template::{OPEN, Tree},
};

const FOLDER: &str = "records/";
const APPROVALS: [Risk; 3] = [Risk::Medium, Risk::High, Risk::Critical];

/// `None` if a type has errors of its own.
pub(super) fn read(files: &Files, report: &Report) -> Option<Records> {
    let (mut types, mut migrations) = (Vec::new(), Vec::new());
    for (file, text) in files {
        let Some(name) = file.strip_prefix(FOLDER) else { continue };
        if let Some(name) = name.strip_prefix("migrations/").and_then(|name| name.strip_suffix(".yaml")) {
            migrations.push((name, Document::yaml(file, text, report)));
        } else if let Some(name) = name.strip_suffix(".schema.json") {
            types.push(Document::json(file, text, report).and_then(|file| record_type(name, file.root())));
        } else if !name.ends_with(".md") {
            let advice = "Name it `records/TYPE.schema.json` or `records/migrations/0001_name.yaml`.";
            report.error(file, (1, 1), "this file would not be read", advice);
        }
    }
    let mut records = Records { types: all(types.into_iter())?, migrations: Vec::new() };
    let read = (1..)
        .zip(migrations)
        .filter_map(|(number, (name, file))| migration(number, name, file?.root(), &records));
    records.migrations = read.collect();
    Some(records)
}

fn record_type(name: &str, root: Node<'_>) -> Option<(String, RecordType)> {
    let named = root.check_name(name, "_");
    let schema = root.object_schema()?;
    let indexed = root.need("properties")?.fields()?.into_iter().filter_map(|(name, property)| {
        let mark = property.get("x-index")?;
        match (mark.value.as_bool(), property.value.get("type").and_then(Value::as_str)) {
            (Some(false), _) => None,
            (Some(true), Some("string" | "number" | "integer" | "boolean")) => Some(name.to_owned()),
            (Some(true), _) => mark.refuse(
                format!("`{name}` cannot be indexed"),
                "Give it the type string, number, integer or boolean.",
            ),
            (None, _) => mark.refuse("`x-index` must be true or false", r#"Write `"x-index": true`."#),
        }
    });
    let title = root.value.get("title").and_then(Value::as_str);
    let title = title.map_or_else(|| super::workflow::title_from(name), str::to_owned);
    let outlives_cases = optional(root.get("x-outlives-cases"), |node| node.flag())?.unwrap_or(false);
    let approval = |node: &Node<'_>| node.get("x-approval")?.choice("risk", &APPROVALS, Risk::as_str);
    let (fields, of_all) = (root.need("properties")?.fields()?, approval(&root));
    let by_hand =
        fields.iter().filter_map(|(name, field)| Some(((*name).to_owned(), approval(field).max(of_all)?)));
    let names: Vec<_> = fields.iter().map(|(name, _)| *name).collect();
    let kind = RecordType {
        title,
        schema,
        indexed: indexed.collect(),
        outlives_cases,
        guarded: Default::default(),
        by_hand: by_hand.collect(),
        on_change: optional(root.get("x-on-change"), |node| on_change(node, &names))?,
    };
    named.then(|| (name.to_owned(), kind))
}

fn on_change(node: Node<'_>, known: &[&str]) -> Option<OnChange> {
    let node = node.with_keys(&["fields", "open"])?;
    let fields = all(node.need("fields")?.items()?.iter().map(|field| match field.text()? {
        name if known.contains(&name) => Some(name.to_owned()),
        name => {
            field.refuse(format!("the record has no field `{name}`"), suggest(name, known.iter().copied()))
        }
    }));
    let open = node.need("open").and_then(|node| from_record(&node, "`x-on-change`"));
    Some(OnChange { fields: fields?, open: open? })
}

fn from_record(node: &Node<'_>, owner: &str) -> Option<Template> {
    node.fields()?;
    node.template(Language::plain(), &|node, path| {
        if let Some(name) = path.first().filter(|name| *name != "record") {
            node.error(format!("{owner} cannot use `{name}`"), suggest(name, ["record"]));
        }
    })
}

fn migration(number: usize, name: &str, root: Node<'_>, records: &Records) -> Option<Migration> {
    if !name.starts_with(&format!("{number:04}_")) {
        let advice =
            format!("Migrations are numbered without gaps: begin this one's name with `{number:04}_`.");
        root.error(format!("`{name}` is not the next migration"), advice);
    }
    let root = root.with_keys(&["type", "set", "remove"])?;
    let record_type = root.need("type").and_then(|node| named_type(&node, records));
    let set = optional(root.get("set"), |node| from_record(&node, "a migration"));
    let remove = optional(root.get("remove"), |node| {
        all(node.items()?.iter().map(|name| name.text().map(str::to_owned)))
    });
    Some(Migration {
        name: name.to_owned(),
        record_type: record_type?.0.to_owned(),
        set: set?.unwrap_or_else(Template::empty),
        remove: remove?.unwrap_or_default(),
    })
}

pub(super) fn named_type<'n, 'r>(node: &Node<'n>, records: &'r Records) -> Option<(&'n str, &'r RecordType)> {
    let name = fixed_name(node)?;
    let kind = records.types.get(name).or_else(|| {
        let advice =
            format!("{} Each has a file `records/TYPE.schema.json`.", suggest(name, records.types.keys()));
        node.refuse(format!("there is no record type `{name}`"), advice)
    });
    Some((name, kind?))
}

fn fixed_name<'n>(node: &Node<'n>) -> Option<&'n str> {
    match node.value.as_str() {
        Some(name) if name.contains(OPEN) => node.refuse("this cannot be computed", "Write the name itself."),
        _ => node.text(),
    }
}

/// Returns `output`, with the record type's schema for its `values`.
pub(super) fn check_call(
    step: &Node<'_>,
    name: &OperationRef,
    output: &Value,
    records: Option<&Records>,
) -> Value {
    let mut output = output.clone();
    if let Some((library, records)) = step.get("with").and_then(|with| with.get("records")).zip(records)
        && name.block == "sources"
        && let Some((owner, kind)) = named_type(&library, records)
        && kind.schema.json().pointer("/properties/text").is_none()
    {
        library.error(format!("`{owner}` has no field `text` to search"), "Give it `title` and `text`.");
    }
    let with = step.get("with").filter(|_| name.block == BLOCK);
    let argument = |key| with.as_ref()?.get(key);
    let named = argument("type").zip(records).and_then(|(node, records)| named_type(&node, records));
    let Some((owner, kind)) = named else { return output };
    if let Some(node) = argument("field").or_else(|| argument("unless_same"))
        && let Some(field) =
            fixed_name(&node).filter(|field| !kind.indexed.iter().any(|known| known == field))
    {
        let advice = format!(r#"{} Mark a field with `"x-index": true`."#, suggest(field, &kind.indexed));
        node.error(format!("`{owner}` has no indexed field `{field}`"), advice);
    }
    argument("values")
        .filter(|values| values.value.is_object())
        .inspect(|values| check_values(values, owner, kind));
    for pointer in ["/properties/values", "/properties/items/items/properties/values"] {
        if let Some(values) = output.pointer_mut(pointer) {
            // Only a listed field can be guarded, so no other may be read.
            *values = json!({"properties": kind.schema.json().get("properties")});
        }
    }
    output
}

fn check_values(values: &Node<'_>, owner: &str, kind: &RecordType) {
    for (field, node) in values.fields().into_iter().flatten() {
        if let Err(error) = descend(owner, kind.schema.json(), &[field.to_owned()]) {
            node.key_error(error.message, error.advice);
        } else if !node.value.is_null() && !node.value.to_string().contains(OPEN) {
            // The other fields may be in the record already.
            let errors =
                kind.schema.check(&json!({field: node.value})).err().into_iter().flat_map(|errors| errors.0);
            for error in errors.filter(|error| error.field.split('.').next() == Some(field)) {
                values
                    .nearest(&pointer_of(&error))
                    .error(&error, format!("Give it a value that `{owner}` accepts."));
            }
        }
    }
}

/// See [`crate::Package::record_change`].
pub(super) fn change_workflow(catalog: &Catalog) -> Option<Workflow> {
    let step = |id: &str, title: &str, when, fields: &[&str]| {
        let with = fields.iter().map(|field| {
            let source = Expr::compile(&format!("input.{field}")).ok()?;
            Some((field.trim_start_matches('?').to_owned(), Template(Tree::Whole(source))))
        });
        let with = Template(Tree::Map(with.collect::<Option<_>>()?));
        let operation = catalog.get(BLOCK).and_then(|block| block.operations.get(id));
        let spec = ActionSpec {
            operation: OperationRef { block: BLOCK.to_owned(), operation: id.to_owned() },
            risk: operation.map_or(Risk::Low, |operation| operation.risk),
            rules: Vec::new(),
            review: None,
            reads: Default::default(),
            steering: vec!["key".to_owned()],
            steered: vec!["key".to_owned()],
            origins: with.fields().map(|(name, _)| (name.clone(), [Origin::Input].into())).collect(),
        };
        let step = Step {
            id: id.to_owned(),
            title: title.to_owned(),
            depends_on: Vec::new(),
            when: Some(Expr::compile(when).ok()?),
            trigger_rule: Default::default(),
            with,
            kind: StepKind::Action(spec),
            timeout: None,
            reads: Default::default(),
            fed_by: Default::default(),
            fed_by_items: Default::default(),
        };
        Some((id.to_owned(), step))
    };
    let steps = [
        step(
            "put",
            "Apply a change to a record",
            "has(input.values)",
            &["type", "key", "values", "?version"],
        )?,
        step("delete", "Delete the record", "!has(input.values)", &["type", "key", "?version"])?,
    ];
    Some(Workflow { steps: steps.into() })
}
