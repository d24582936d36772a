//! The checks of a skill, and of a guide's rules.

use serde_json::Value;

use super::{
    node::{Node, optional},
    schema::descend,
    skill::{Inputs, check_input, unknown_variable},
};
use crate::{
    Check,
    diagnostic::suggest,
    expr::{Language, Path},
};

const KINDS: [&str; 5] = ["quote", "paragraph", "numbers", "process", "invariant"];

/// `rule` stands in for an invariant's message.
pub(super) fn check(node: Node<'_>, inputs: &Inputs, outline: &Value, rule: Option<&str>) -> Option<Check> {
    let fields = node.fields()?;
    let [(kind, body)] = fields.as_slice() else {
        return node
            .refuse("a check has exactly one key", "Begin each check with its kind, such as `- quote:`.");
    };
    let field = |what, types| body.need("field").and_then(|node| output_field(&node, outline, what, types));
    let quote = || optional(body.get("quote"), |node| output_field(&node, outline, QUOTE, &["string"]));
    let paragraph =
        || optional(body.get("paragraph"), |node| output_field(&node, outline, PARAGRAPH, &["integer"]));
    let source = || {
        let node = body.need("source")?;
        let name = node.text()?.to_owned();
        check_input(&node, inputs, std::slice::from_ref(&name), false);
        if (*kind == "paragraph" || body.get("paragraph").is_some()) && !inputs.get(&name)?.document {
            node.error(format!("`{name}` has no numbered paragraphs"), "Give that input `type: document`.");
        }
        Some(name)
    };
    match *kind {
        "quote" => {
            body.clone().with_keys(&["field", "source", "paragraph"])?;
            let (field, source, paragraph) = (field(QUOTE, &["string"]), source(), paragraph());
            Some(Check::Quote { field: field?, source: source?, paragraph: paragraph? })
        }
        "paragraph" => {
            body.clone().with_keys(&["field", "source"])?;
            let (field, source) = (field(PARAGRAPH, &["integer"]), source());
            Some(Check::Paragraph { field: field?, source: source? })
        }
        "numbers" => {
            body.clone().with_keys(&["field", "source", "quote", "paragraph"])?;
            let (field, source) =
                (field("a claim is text or a whole number", &["string", "integer"]), source());
            Some(Check::Numbers { field: field?, source: source?, quote: quote()?, paragraph: paragraph()? })
        }
        "process" => {
            body.clone().with_keys(&["field"])?;
            Some(Check::Process { field: field("a process map has `nodes` and `edges`", &["object"])? })
        }
        "invariant" => invariant(body.clone().with_keys(&["expr", "message"])?, inputs, outline, rule),
        other => {
            body.key_error(format!("there is no check `{other}`"), suggest(other, KINDS));
            None
        }
    }
}

const QUOTE: &str = "a quote is text";
const PARAGRAPH: &str = "a paragraph is cited by its number";

fn invariant(node: Node<'_>, inputs: &Inputs, outline: &Value, rule: Option<&str>) -> Option<Check> {
    let message = rule.filter(|_| node.get("message").is_none()).or_else(|| node.need("message")?.text());
    let expr = node.need("expr")?.condition(Language::plain(), &|node, path| match path
        .split_first()
        .map(|(name, rest)| (name.as_str(), rest))
    {
        Some(("inputs", rest)) => check_input(node, inputs, rest, false),
        Some(("output", rest)) => node.check_fields("output", outline, rest),
        other => unknown_variable(node, other.unwrap_or_default().0, &["inputs", "output"]),
    });
    Some(Check::Invariant { expr: expr?, message: message?.trim().to_owned() })
}

fn output_field(node: &Node<'_>, outline: &Value, what: &str, types: &[&str]) -> Option<String> {
    let field = node.text()?;
    let path: Path = field.split('.').map(str::to_owned).collect();
    match descend("output", outline, &path).map(|schema| schema.get("type").and_then(Value::as_str)) {
        Ok(Some(other)) if !types.contains(&other) => node.refuse(
            format!("{what}, but `{field}` is of type {other}"),
            format!("Name a field of type {}. `*` stands for each item of a list.", types.join(" or ")),
        ),
        Ok(_) => Some(field.to_owned()),
        Err(error) => node.refuse(error.message, error.advice),
    }
}
