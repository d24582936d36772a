use serde_json::json;

use super::*;

fn schema() -> Schema {
    let line = json!({"type": "object", "required": ["amount"], "properties": {
        "amount": {"type": "number"}, "paid": {"type": "boolean"}}});
    Schema::compile(json!({
        "type": "object",
        "required": ["text", "kind", "quote", "version"],
        "$defs": {"line": line},
        "properties": {
            "text": {"type": "string", "title": "Request", "contentMediaType": "text/plain"},
            "kind": {"enum": ["road", 1, "1"]},
            "quote": {"anyOf": [{"type": "string"}, {"type": "null"}]},
            "version": {"const": 2},
            "a.b": {"type": "integer", "maximum": 9},
            "address": {"type": "object", "required": ["town"], "properties": {"town": {"type": "string"}}},
            "tags": {"type": "array", "items": {"enum": ["x", "y"]}},
            "lines": {"type": "array", "items": {"$ref": "#/$defs/line"}},
        },
    }))
    .unwrap()
}

fn posted(fields: &[(&str, &str)]) -> Posted {
    fields.iter().map(|&(name, text)| (name.to_owned(), text.to_owned())).collect()
}

#[test]
fn posted_fields_become_the_value_that_the_schema_describes() {
    let fields = posted(&[
        ("value.text", "one\r\ntwo"),
        ("value.kind", "\"1\""),
        ("value.quote", " "),
        ("value.a-2e-b", " +07 "),
        ("value.address.town", ""),
        ("value.tags.0:row", ""),
        ("value.tags.1:row", ""),
        ("value.tags.1", "\"y\""),
        ("value.lines.0:row", ""),
        ("value.lines.1:row", ""),
        ("value.lines.1.amount", ".5"),
        ("value.lines.1.paid", "false"),
        ("value.unknown", "ignored"),
    ]);
    assert_eq!(
        Form::posted(&schema(), &fields).value().unwrap(),
        json!({"text": "one\ntwo", "kind": "1", "quote": null, "version": 2, "a.b": 7, "tags": ["y"],
            "lines": [{"amount": 0.5, "paid": false}]})
    );
}

#[test]
fn problems_name_and_link_their_fields_and_what_was_typed_stays() {
    let schema = schema();
    let fields = posted(&[
        ("value.kind", "1"),
        ("value.a-2e-b", "10"),
        ("value.lines.0:row", ""),
        ("value.lines.1:row", ""),
        ("value.lines.1.amount", "1,5\"<"),
    ]);
    let form = Form::posted(&schema, &fields);
    let problems = form.value().unwrap_err();
    assert_eq!(problems.len(), 3, "{problems:?}");
    assert!(problems.contains(&Problem::at("value.text", "Request is required")));
    assert!(problems.contains(&Problem::at(
        "value.lines.0.amount",
        "Lines, item 1, Amount must be a number without separators, like 1200.5"
    )));
    let page = form.fields(&problems).0;
    assert!(page.contains(r#"value="1,5&quot;&lt;""#) && page.contains(r#"value="1" checked"#), "{page}");
    assert!(
        problems
            .iter()
            .all(|problem| page.contains(&format!(r#" id="{}""#, problem.field.as_ref().unwrap())))
    );
}

#[test]
fn asking_for_another_item_adds_a_row_and_submits_nothing() {
    let schema = schema();
    let fields = posted(&[(ADD, "value.lines"), ("value.lines.0:row", ""), ("value.lines.0.amount", "3")]);
    let form = Form::posted(&schema, &fields);
    assert_eq!(form.value(), Err(Vec::new()));
    assert!(form.fields(&[]).0.contains("value.lines.1.amount"));
}

#[test]
fn a_filled_form_gives_back_its_value() {
    let value = json!({"text": "\n a", "kind": 1, "quote": "q", "version": 2, "address": {"town": "Ås"},
        "tags": ["x"], "lines": [{"amount": 3}, {"amount": 0.1, "paid": true}]});
    assert_eq!(Form::new(&schema(), Some(&value)).value().unwrap(), value);
}

#[test]
fn a_schema_that_contains_itself_makes_a_finite_form() {
    let schema = Schema::compile(json!({"properties": {"next": {"$ref": "#"}}})).unwrap();
    let fields = posted(&[("value.next.next", r#"{"next": {}}"#)]);
    assert_eq!(Form::posted(&schema, &fields).value().unwrap(), json!({"next": {"next": {"next": {}}}}));
}

#[test]
fn an_item_whose_radio_button_is_chosen_can_be_removed() {
    let schema = schema();
    let mut fields = vec![
        ("value.text", "a"),
        ("value.kind", "1"),
        ("value.lines.0:row", ""),
        ("value.lines.0.paid", "true"),
    ];
    assert!(Form::posted(&schema, &posted(&fields)).fields(&[]).0.contains(r#"name="value.lines.0:remove""#));
    fields.push(("value.lines.0:remove", "on"));
    assert_eq!(Form::posted(&schema, &posted(&fields)).value().unwrap().get("lines"), None);
}
