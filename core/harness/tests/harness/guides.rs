use countersign_harness::{check_by_hand, run, warnings};
use serde_json::json;

use crate::{GOOD, SKILL, TEXT, accepted, inputs, job, saying, skill, skill_with};

const GUIDE: &str = "
skills: [sort]
rules:
  - { id: one_quote, kind: golden, rule: Give one quote only., why: sorting.md, check: { invariant: { expr: size(output.quotes) == 1 } } }
  - { id: no_roads, kind: iron, rule: Never pick roads., why: sorting.md, check: { invariant: { expr: output.team != 'roads' } } }
";
const CORPUS: (&str, &str) = ("corpus/sorting.md", "The roads team is on strike.");

#[tokio::test]
async fn an_iron_rule_fails_an_answer_and_a_golden_one_only_warns() {
    let (skill, inputs) = (skill_with(&[("guides/a.yaml", GUIDE), CORPUS]).unwrap(), inputs(TEXT));
    let model =
        saying(&[&GOOD.replace("waste", "roads"), r#"{"team": "waste", "quotes": ["My bin", "smells"]}"#]);
    let report = run(job(&skill, &inputs, &model)).await;

    let system = &report.trace.messages[0].content;
    assert!(
        system.contains("Rules:\n- Never pick roads.\n- Give one quote only.") && !system.contains("strike")
    );
    let failed = report.trace.attempts[0].checks.iter().find(|check| !check.passed).unwrap();
    assert_eq!(failed.rule.as_deref(), Some("no_roads"));
    assert_eq!(warnings(&skill, &inputs, accepted(&report)), ["Give one quote only."]);
    assert!(warnings(&skill, &inputs, &serde_json::from_str(GOOD).unwrap()).is_empty());
    assert!(check_by_hand(&skill, &inputs, json!({"team": "roads", "quotes": ["smells"]})).is_err());
}

#[tokio::test]
async fn the_trace_names_the_rules_that_did_not_fit_and_the_corpus_that_was_asked_for() {
    let tight = format!("{SKILL}guide_tokens: 12\ncorpus: [sorting.md]");
    let guided = skill_with(&[("guides/a.yaml", GUIDE), CORPUS, ("skills/sort/skill.yaml", &tight)]).unwrap();
    let trace = run(job(&guided, &inputs(TEXT), &saying(&[GOOD]))).await.trace;
    assert_eq!(
        [trace.rules, trace.rules_left_out, trace.corpus],
        [["no_roads"], ["one_quote"], ["corpus/sorting.md"]]
    );
    assert!(
        trace.messages[0].content.contains("on strike") && !trace.messages[0].content.contains("one quote")
    );
    assert_ne!(skill_with(&[("guides/a.yaml", GUIDE), CORPUS]).unwrap().digest, skill().digest);
}

#[test]
fn what_would_silently_not_apply_is_a_load_error() {
    let unchecked = "{ skills: [sort], rules: [{ id: a, kind: iron, rule: Be right., why: sorting.md }] }";
    let example = r#"{"inputs": {"text": "a", "extra": {}}, "expect": {"team": "waste"}}"#;
    for (file, text, error) in [
        ("guides/a.yaml", &*GUIDE.replace("[sort]", "[srot]"), "there is no skill `srot`"),
        ("guides/a.yaml", &GUIDE.replace("skills: [sort]", ""), "`skills` is missing"),
        ("guides/a.yaml", &GUIDE.replace("sorting.md", "sort.md"), "has no file `sort.md`"),
        ("guides/a.yaml", &GUIDE.replace("output.team", "output.tema"), "has no field `tema`"),
        ("guides/a.yaml", unchecked, "`check` is missing"),
        ("guides/a.yml", GUIDE, "would not apply"),
        ("evals/srot.jsonl", example, "for no skill"),
        ("evals/sort.jsonl", &format!("{example}\n{}", example.replace("team", "tema")), "sort.jsonl:2"),
        (
            "skills/sort/skill.yaml",
            &format!("{SKILL}split: {{ input: text, merge: {{ quotes: concat }} }}"),
            "`team` is missing",
        ),
    ] {
        let errors = skill_with(&[(file, text), CORPUS]).unwrap_err();
        assert!(errors.contains(error), "{errors}");
    }
}
