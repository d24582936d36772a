use countersign_packages::{Detail, Files, Overview, Subject, load};
use serde_json::json;

use crate::{environment, example, loaded};

const FILE: &str = "ui/manifest.json";

fn with_manifest(old: &str, new: &str) -> Files {
    let manual = include_str!("../../../../docs/screens.md").split("```").nth(1).unwrap();
    assert!(manual.contains(old), "{old}");
    let mut files = example();
    files.insert(FILE.to_owned(), manual.strip_prefix("json\n").unwrap().replacen(old, new, 1));
    files
}

#[test]
fn a_screen_filters_sorts_and_adds_up_exactly() {
    let package = loaded(with_manifest("", ""));
    assert!(package.warnings.iter().all(|warning| warning.file != FILE));
    let case = |(name, amount): (&str, Option<&str>)| {
        let refund = amount.map_or(json!({}), |amount| json!({ "output": { "amount": amount } }));
        let steps = json!({ "refund": refund, "classify": { "output": { "category": "billing", "quote": "twice" } } });
        let input = json!({ "name": name, "text": "Charged twice" });
        let variables = vec![
            ("input", input),
            ("case", json!({})),
            ("steps", if name == "New" { json!({ "refund": {} }) } else { steps }),
        ];
        Subject { id: name.to_owned(), title: name.to_owned(), variables }
    };
    let cases = [("Ann", Some("9.10")), ("Bo", Some("10.20")), ("New", None)].map(case);
    let settings = json!({ "categories": [{ "id": "spam" }, { "id": "billing" }] });

    let refunds = package.screens[1].draw(&cases, &settings, None, 0);
    assert_eq!(
        refunds.overviews[0].1,
        Overview::Stats(vec![("In all".to_owned(), "19.30".parse().unwrap())])
    );
    assert_eq!(Vec::from_iter(refunds.cards.iter().map(|card| &*card.id)), ["Bo", "Ann"]);
    let document =
        Detail::Document { text: "Charged twice".to_owned(), highlights: vec!["twice".to_owned()] };
    assert_eq!(refunds.cards[0].details[0].1, document);
    let one = package.screens[1].draw(&cases, &settings, Some("Ann"), 0);
    assert_eq!((one.matching, one.filter.unwrap().1), (1, vec!["Ann".to_owned(), "Bo".to_owned()]));

    let board = package.screens[0].draw(&cases, &settings, None, 0);
    let Overview::Board { lanes, .. } = &board.overviews[0].1 else { panic!("no board") };
    let lanes = Vec::from_iter(lanes.iter().map(|lane| (&*lane.name, lane.count)));
    assert_eq!(lanes, [("spam", 0), ("billing", 2), ("Not set", 1)]);
}

#[test]
fn a_manifest_is_checked_with_line_and_advice() {
    for (old, new, line, words) in [
        ("output.category", "output.catgory", 6, "Did you mean `category`?"),
        ("steps.classify", "steps.copy", 6, "It is inside a loop"),
        ("case.due_at", "case.due", 8, "`case` has no field `due`"),
        ("input.name", "input.nam", 11, "`input` has no field `nam`"),
        ("values.watched", "values.wached", 20, "Did you mean `watched`?"),
        ("record.values", "input", 20, "no variable `input`"),
        ("\"customer\"", "\"client\"", 19, "no record type `client`"),
        ("\"board\",\n", "\"approval\",\n", 5, "no kind of part `approval`"),
        ("\"lanes\"", "\"html\"", 7, "unknown key `html`"),
        ("\"refunds\"", "\"board\"", 9, "another screen has the id"),
    ] {
        let errors = load(with_manifest(old, new), &environment()).unwrap_err().to_string();
        assert!(errors.contains(&format!("{FILE}:{line}:")) && errors.contains(words), "{errors}");
    }
    let mut files = example();
    files.insert("ui/page.html".to_owned(), "<p>".to_owned());
    assert!(load(files, &environment()).unwrap_err().to_string().contains("ships no HTML"));
}
