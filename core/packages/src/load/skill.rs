use countersign_types::Digest;
use indexmap::IndexMap;
use serde_json::{Value, json};

use super::{
    checks::check,
    library::Library,
    node::{Node, all, optional},
};
use crate::{
    Merge, Skill, SkillError, SkillInput, Split,
    diagnostic::suggest,
    expr::{ANY, Language, Path},
    skill::PROMPT,
    text::Texts,
};

const KEYS: [&str; 15] = [
    "name",
    "version",
    "description",
    "inputs",
    PROMPT,
    "output",
    "examples",
    "checks",
    "max_output_tokens",
    "guide_tokens",
    "lesson_tokens",
    "corpus",
    "mask",
    "split",
    "pass_mark",
];
const DEFAULT_GUIDE_TOKENS: usize = 600;
const DEFAULT_LESSON_TOKENS: usize = 2000;
const DEFAULT_OUTPUT_TOKENS: usize = 512;
const MOST_TOKENS: usize = 100_000;

pub(super) type Inputs = IndexMap<String, SkillInput>;

pub(super) fn read(root: Node<'_>, folder: &str, library: &Library<'_>) -> Option<Skill> {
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
        all(node.items()?.into_iter().map(|node| check(node, inputs.as_ref()?, &outline, None)))
    });
    let tokens = |key| optional(root.get(key), |node| count(&node, "a number of tokens", MOST_TOKENS));
    let lesson_tokens = tokens("lesson_tokens");
    let (tokens, guide_tokens) = (tokens("max_output_tokens"), tokens("guide_tokens"));
    let pass_mark = optional(root.get("pass_mark"), |node| count(&node, "a percentage", 100));
    let mask = optional(root.get("mask"), |node| {
        node.choice("way to mask", &[false, true], |always| if always { "always" } else { "hosted" })
    });
    let split = optional(root.get("split"), |node| split(node, inputs.as_ref()?, &outline));
    let mut skill = Skill {
        name: name?.to_owned(),
        version: version?,
        description: description?.trim().to_owned(),
        inputs: inputs?,
        checks: checks?.unwrap_or_default(),
        max_output_tokens: tokens?.unwrap_or(DEFAULT_OUTPUT_TOKENS),
        guide_tokens: guide_tokens?.unwrap_or(DEFAULT_GUIDE_TOKENS),
        lesson_tokens: lesson_tokens?.unwrap_or(DEFAULT_LESSON_TOKENS),
        always_masked: mask?.unwrap_or(false),
        split: split?,
        pass_mark: pass_mark?,
        digest: Digest::of(&[root.value.to_string().as_bytes()]),
        rules: Vec::new(),
        corpus: IndexMap::new(),
        evals: Vec::new(),
        prompt: prompt?,
        output: output?,
        outline,
        examples: examples?,
        cache: Default::default(),
    };
    if skill.output.expressions().is_empty() {
        root.nearest("/output").schema(skill.outline.clone())?;
    }
    library.equip(&mut skill, folder, &root);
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

fn count(node: &Node<'_>, what: &str, most: usize) -> Option<usize> {
    let count = node.value.as_u64().and_then(|count| count.try_into().ok());
    let advice = format!("Write a whole number from 1 to {most}.");
    count.filter(|count| (1..=most).contains(count)).or_else(|| node.refuse(format!("not {what}"), advice))
}

fn split(node: Node<'_>, inputs: &Inputs, outline: &Value) -> Option<Split> {
    let node = node.with_keys(&["input", "merge"])?;
    let (input, ways) = (node.need("input")?, node.need("merge")?);
    let name = input.text()?;
    if !inputs.get(name).is_some_and(|input| input.document) {
        input.error(format!("`{name}` is not a document input"), "Name an input with `type: document`.");
    }
    let fields = outline.get("properties").and_then(Value::as_object).cloned().unwrap_or_default();
    let ways = ways.with_keys(&fields.keys().map(String::as_str).collect::<Vec<_>>())?;
    let merge = all(fields.iter().map(|(field, schema)| {
        let node = ways.need(field)?;
        let way = node.choice("way to merge", &Merge::ALL, Merge::as_str)?;
        match (way, schema.get("type").and_then(Value::as_str)) {
            (Merge::Same, _) | (Merge::Concat, Some("array" | "string")) | (Merge::Union, Some("array")) | (Merge::Any | Merge::All, Some("boolean")) => Some((field.clone(), way)),
            _ => node.refuse(
                format!("`{}` cannot merge a field of this type", way.as_str()),
                "`concat` is for lists and text, `union` for lists, `any` and `all` for booleans, `same` for anything.",
            ),
        }
    }));
    Some(Split { input: name.to_owned(), merge: merge? })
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
    let (trusted, document) =
        (trusted?.unwrap_or(false), schema.get("type").is_some_and(|kind| kind == "document"));
    if document && trusted {
        return node.refuse("a document cannot be trusted", "Remove `trusted`.");
    }
    if document {
        schema.insert("type".to_owned(), json!(["string", "object"]));
        schema.insert("required".to_owned(), json!(["text", "paragraphs", "hidden"]));
    }
    Some((name.to_owned(), SkillInput { schema: node.schema(schema.into())?, trusted, document }))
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

pub(super) fn check_input(node: &Node<'_>, inputs: &Inputs, path: &[String], must_be_trusted: bool) {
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

pub(super) fn unknown_variable(node: &Node<'_>, name: &str, known: &[&str]) {
    node.error(format!("there is no variable `{name}` here"), suggest(name, known));
}
