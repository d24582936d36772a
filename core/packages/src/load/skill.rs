use indexmap::IndexMap;
use serde_json::{Value, json};

use super::{
    node::{Node, all, optional},
    schema::descend,
};
use crate::{
    Check, Skill, SkillError, SkillInput,
    diagnostic::suggest,
    expr::{ANY, Language, Path},
    skill::PROMPT,
    text::Texts,
};

const KEYS: [&str; 9] =
    ["name", "version", "description", "inputs", PROMPT, "output", "examples", "checks", "max_output_tokens"];
const DEFAULT_OUTPUT_TOKENS: usize = 512;
const MOST_OUTPUT_TOKENS: usize = 100_000;

type Inputs = IndexMap<String, SkillInput>;

pub(super) fn read(root: Node<'_>) -> Option<Skill> {
    let errors_before = root.document.report.errors();
    let root = root.with_keys(&KEYS)?;
    let name = root.need("name").and_then(|node| node.name("-_"));
    let version = root.need("version").and_then(|node| node.version());
    let description = root.need("description").and_then(|node| node.text());
    let inputs: Option<Inputs> =
        root.need("inputs").and_then(|node| all(node.fields()?.into_iter().map(input)));
    let trusted_only = |node: &Node<'_>, path: &Path| match (path.split_first(), &inputs) {
        (Some((name, _)), _) if name != "inputs" => unknown_variable(node, name, &["inputs"]),
        (Some((_, rest)), Some(inputs)) => check_input(node, inputs, rest, true),
        _ => {}
    };
    let prompt = root.need(PROMPT).and_then(|node| prompt(&node, inputs.as_ref()));
    let outline = root.need("output").filter(|node| node.check_object_schema().is_some());
    let output = outline.as_ref().and_then(|node| node.template(Language::plain(), &trusted_only));
    let examples = optional(root.get("examples"), |node| node.template(Language::plain(), &trusted_only));
    let outline = outline.map_or(Value::Null, |node| node.value.clone());
    let checks = optional(root.get("checks"), |node| {
        all(node.items()?.into_iter().map(|node| check(node, inputs.as_ref(), &outline)))
    });
    let tokens = optional(root.get("max_output_tokens"), |node| {
        let count = node.value.as_u64().and_then(|count| count.try_into().ok());
        let advice = format!("Write a whole number from 1 to {MOST_OUTPUT_TOKENS}.");
        count
            .filter(|count| (1..=MOST_OUTPUT_TOKENS).contains(count))
            .or_else(|| node.refuse("not a number of tokens", advice))
    });
    let skill = Skill {
        name: name?.to_owned(),
        version: version?,
        description: description?.trim().to_owned(),
        inputs: inputs?,
        checks: checks?.unwrap_or_default(),
        max_output_tokens: tokens?.unwrap_or(DEFAULT_OUTPUT_TOKENS),
        prompt: prompt?,
        output: output?,
        outline,
        examples: examples?,
        cache: Default::default(),
    };
    if skill.output.expressions().is_empty() {
        root.nearest("/output").schema(skill.outline.clone())?;
    }
    if root.document.report.errors() > errors_before {
        return None;
    }
    // One with trusted inputs is tried by each step that uses it, with the default settings.
    if skill.inputs_by_trust(true).next().is_none()
        && let Err(SkillError::Part { part, reason }) = skill.prepare_trusted(&json!({}))
    {
        return root.nearest(&format!("/{part}")).refuse(reason, format!("Correct `{part}`."));
    }
    Some(skill)
}

fn input((name, node): (&str, Node<'_>)) -> Option<(String, SkillInput)> {
    node.fields()?;
    node.check_name(name, "_");
    node.check_keywords(&["trusted"]);
    let trusted = optional(node.get("trusted"), |node| {
        node.value
            .as_bool()
            .or_else(|| node.refuse("`trusted` must be true or false", "Write `trusted: true`."))
    });
    let mut schema = node.value.as_object()?.clone();
    schema.shift_remove("trusted");
    Some((
        name.to_owned(),
        SkillInput { schema: node.schema(schema.into())?, trusted: trusted?.unwrap_or(false) },
    ))
}

fn prompt(node: &Node<'_>, inputs: Option<&Inputs>) -> Option<Texts> {
    let (mut texts, source) = (Texts::default(), node.text()?);
    if source.contains(crate::template::OPEN) {
        return node.refuse("a prompt is Jinja, not CEL", "Write `{{ name }}`, without the `$`.");
    }
    if let Err((line, reason)) = texts.add(PROMPT, source) {
        return node
            .refuse(format!("line {line} of the prompt is not valid Jinja: {reason}"), super::JINJA_ADVICE);
    }
    for variable in texts.variables(PROMPT).iter().filter(|variable| *variable != "inputs") {
        let name = variable.strip_prefix("inputs.").unwrap_or(variable).split('.').take(1);
        check_input(node, inputs?, &name.map(str::to_owned).collect::<Path>(), true);
    }
    Some(texts)
}

fn check(node: Node<'_>, inputs: Option<&Inputs>, outline: &Value) -> Option<Check> {
    match node.fields()?.as_slice() {
        [("quote", quote)] => {
            let quote = quote.clone().with_keys(&["field", "source"])?;
            let field = quote.need("field").and_then(|node| quoted_field(&node, outline));
            let source = quote.need("source")?;
            let name = source.text()?.to_owned();
            check_input(&source, inputs?, std::slice::from_ref(&name), false);
            Some(Check::Quote { field: field?, source: name })
        }
        [("invariant", invariant)] => {
            let invariant = invariant.clone().with_keys(&["expr", "message"])?;
            let message = invariant.need("message").and_then(|node| node.text());
            let expr = invariant.need("expr")?.condition(Language::plain(), &|node, path| match path
                .split_first()
                .map(|(name, rest)| (name.as_str(), rest))
            {
                Some(("inputs", rest)) => {
                    inputs.into_iter().for_each(|inputs| check_input(node, inputs, rest, false))
                }
                Some(("output", rest)) => node.check_fields("output", outline, rest),
                other => unknown_variable(node, other.unwrap_or_default().0, &["inputs", "output"]),
            });
            Some(Check::Invariant { expr: expr?, message: message?.trim().to_owned() })
        }
        [(other, field)] => {
            field.key_error(format!("there is no check `{other}`"), suggest(other, ["quote", "invariant"]));
            None
        }
        _ => {
            node.refuse("a check has exactly one key", "Begin each check with `- quote:` or `- invariant:`.")
        }
    }
}

fn quoted_field(node: &Node<'_>, outline: &Value) -> Option<String> {
    let field = node.text()?;
    let path: Path = field.split('.').map(str::to_owned).collect();
    match descend("output", outline, &path).map(|schema| schema.get("type").and_then(Value::as_str)) {
        Ok(None | Some("string")) => Some(field.to_owned()),
        Ok(Some(other)) => node.refuse(
            format!("a quote is text, but `{field}` is of type {other}"),
            "Name a field of type string. `*` stands for each item of a list.",
        ),
        Err(error) => node.refuse(error.message, error.advice),
    }
}

fn check_input(node: &Node<'_>, inputs: &Inputs, path: &[String], must_be_trusted: bool) {
    let Some((name, fields)) = path.split_first().filter(|(name, _)| *name != ANY) else { return };
    match inputs.get(name) {
        None => node.error(format!("the skill has no input `{name}`"), suggest(name, inputs.keys())),
        Some(input) if must_be_trusted && !input.trusted => node.error(
            format!("`{name}` is not a trusted input, so it cannot be used here"),
            "The model is given untrusted inputs apart from its instructions. Mark one that comes from settings `trusted: true`.",
        ),
        Some(input) => node.check_fields(&format!("inputs.{name}"), input.schema.json(), fields),
    }
}

fn unknown_variable(node: &Node<'_>, name: &str, known: &[&str]) {
    node.error(format!("there is no variable `{name}` here"), suggest(name, known));
}
