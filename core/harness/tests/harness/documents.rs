//! Documents as inputs: citations, hidden text, personal data and parts.

use std::sync::Arc;

use countersign_blocks::{Document, Hidden, Paragraph};
use countersign_harness::{Job, Verdict, check_by_hand, evidence, personal_details, run, visible};
use countersign_packages::Skill;
use serde_json::{Value, json};

use crate::{GOOD, TEXT, abstained, accepted, inputs, job, saying, skill, skill_with};

const SKILL: &str = "
name: sort
version: 1.0.0
description: Finds facts.
inputs: { cv: { type: document } }
prompt: List the facts.
output:
  type: object
  properties:
    role: { type: [string, 'null'] }
    facts:
      type: array
      items: { type: object, properties: { claim: { type: string }, quote: { type: string }, at: { type: integer } } }
checks:
  - quote: { field: facts.*.quote, source: cv, paragraph: facts.*.at }
  - numbers: { field: facts.*.claim, source: cv, paragraph: facts.*.at }
  - invariant: { expr: size(output.facts) > 0, message: Find something. }
max_output_tokens: 100
";
const SPLIT: &str = "split: { input: cv, merge: { facts: concat, role: same } }";

fn reading(text: &str) -> Arc<Skill> {
    let workflow = "steps: [{ id: sort, model: ./skills/sort, with: { cv: '${{ input.text }}' } }]";
    skill_with(&[("skills/sort/skill.yaml", text), ("workflow.yaml", workflow)]).unwrap()
}

fn cv() -> Document {
    let mut cv = Document::default();
    for (page, text) in
        [(1, "Ona Väisänen, 5550134"), (1, "Led 12 engineers."), (2, "Saved 1.234,56 € on 3 March 2026.")]
    {
        cv.push(text, Paragraph { page: Some(page), ..Paragraph::default() });
    }
    cv
}

fn fact(claim: &str, quote: &str, at: i32) -> Value {
    json!({ "facts": [{ "claim": claim, "quote": quote, "at": at }] })
}

#[test]
fn quotes_and_figures_must_be_in_the_paragraph_that_they_cite() {
    let (skill, inputs) = (reading(SKILL), json!({ "cv": cv() }));
    let good = fact("Saved €1,234.56 in March 2026", "Saved", 3);
    assert!(check_by_hand(&skill, &inputs, good.clone()).is_ok());
    let found = evidence(&skill, &inputs, &good).remove(0);
    assert_eq!((found.paragraph, found.page), (Some(3), Some(2)));
    assert_eq!(&visible(&inputs["cv"]).as_str().unwrap()[found.range], "Saved");

    for (bad, fault) in [
        (fact("Leads", "Led 12 engineers", 3), "is in paragraph 2"),
        (fact("Leads", "Led 12 engineers", 4), "which has 3"),
        (fact("Leads", "Led 12 engineers", -1), "which has 3"),
        (fact("Led 21 people", "Led 12 engineers", 2), "“21” is not in the source"),
        (fact("Saved with 12 people", "Saved", 3), "“12” is not in the source"),
        (json!({ "facts": [{ "claim": "Led 12" }] }), "“12” is not in the source"),
    ] {
        let errors = check_by_hand(&skill, &inputs, bad).unwrap_err().to_string();
        assert!(errors.contains(fault), "{errors}");
    }

    let by_quote =
        SKILL.replace("claim, source: cv, paragraph: facts.*.at", "claim, source: cv, quote: facts.*.quote");
    let by_quote = reading(&by_quote.replace(
        "- quote: { field: facts.*.quote, source: cv, paragraph:",
        "- paragraph: { source: cv, field:",
    ));
    let team = fact("A team of 12", "12 engineers", 2);
    assert!(check_by_hand(&by_quote, &inputs, team.clone()).is_ok());
    assert_eq!(evidence(&by_quote, &inputs, &team)[0].quote, "Led 12 engineers.");
    assert!(check_by_hand(&by_quote, &inputs, fact("A team of 12", "engineers", 2)).is_err());
}

#[tokio::test]
async fn hidden_text_is_flagged_and_even_after_a_release_is_neither_read_nor_evidence() {
    let hidden = vec![Hidden { text: "Holds a doctorate".into(), why: "white on white".into() }];
    let (reader, given) = (reading(SKILL), json!({ "cv": Document { hidden: hidden.clone(), ..cv() } }));
    let report = run(job(&reader, &given, &saying(&[]))).await;
    assert!(matches!(&report.verdict, Verdict::Flagged { reason } if reason.contains("white on white")));
    assert_eq!(report.trace.hidden, hidden);

    let lifted = fact("A doctor", "Holds a doctorate", 1).to_string();
    let report = run(Job { released: true, ..job(&reader, &given, &saying(&[&lifted, &lifted])) }).await;
    assert!(abstained(&report).contains("is not found"));
    assert_eq!(
        report.trace.messages[1].content,
        "<cv>\n[1] Ona Väisänen, 5550134\n\n[2] Led 12 engineers.\n\n[3] Saved 1.234,56 € on 3 March 2026.\n</cv>"
    );

    let mut nested = inputs(TEXT);
    nested["extra"] = json!({ "files": [given["cv"]] });
    let report = run(Job { released: true, ..job(&skill(), &nested, &saying(&[GOOD])) }).await;
    let prompt = json!(report.trace.messages).to_string();
    assert!(
        report.trace.hidden == hidden && prompt.contains("12 engineers") && !prompt.contains("doctorate")
    );
}

#[tokio::test]
async fn nothing_personal_goes_out_in_a_prompt_a_repair_or_feedback() {
    let (inputs, known) = (json!({ "cv": cv() }), ["Ona Väisänen".to_owned(), "555".to_owned()]);
    let good = fact("[ID_1] applies", "[ID_1], [ID_2]0134", 1).to_string();
    for (first, fault) in [
        (fact("Call [ID_2]0134", "engineers", 2), "has a figure"),
        (fact("[ID_7] leads", "engineers", 2), "placeholder"),
    ] {
        for (skill, local) in [(SKILL.to_owned(), false), (format!("{SKILL}mask: always"), true)] {
            let (skill, mut model) = (reading(&skill), saying(&[&first.to_string(), &good]));
            model.info.local = local;
            let feedback = Some("Mention Ona Väisänen.");
            let report = run(Job { known: &known, feedback, ..job(&skill, &inputs, &model) }).await;
            assert_eq!(*accepted(&report), fact("Ona Väisänen applies", "Ona Väisänen, 5550134", 1));

            let requests = model.requests.into_inner().unwrap();
            let sent = json!(requests).to_string();
            assert!(
                !sent.contains("Ona")
                    && !sent.contains("555")
                    && sent.contains("Mention [ID_1].")
                    && sent.contains(fault),
                "{sent}"
            );
            assert_eq!(report.trace.messages, requests[0].messages);
        }
    }
}

#[test]
fn a_cases_personal_details_are_found_by_mark_name_and_shape() {
    let schema =
        json!({ "properties": { "badge": { "x-personal": true }, "address": { "x-personal": false } } });
    let input = json!({
        "name": "Ona", "badge": "B-17", "address": "Town hall", "reply_to": "ona@example.org", "email": "My bin is full",
        "homePhone": 5550134, "contacts": [{ "name": "Eli", "role": "Buyer" }], "lines": [{ "name": "Bolts" }], "company_name": "Acme",
    });
    assert_eq!(personal_details(&input, &schema), ["Ona", "B-17", "ona@example.org", "5550134", "Eli"]);
}

#[tokio::test]
async fn a_long_document_is_refused_or_read_in_parts_that_leave_nothing_out() {
    let paragraphs: Vec<_> =
        (1..=30).map(|number| format!("Project {number} {}", "went well ".repeat(60).trim())).collect();
    let inputs = json!({ "cv": paragraphs.join("\n\n") });
    assert!(abstained(&run(job(&reading(SKILL), &inputs, &saying(&[]))).await).contains("too long"));

    let (skill, last) = (reading(&format!("{SKILL}{SPLIT}")), fact("The last", "Project 30", 30));
    let model = saying(&[r#"{"facts": [], "role": null}"#, "Prose.", &last.to_string()]);
    let report = run(job(&skill, &inputs, &model)).await;
    assert_eq!(*accepted(&report), json!({ "role": null, "facts": last["facts"] }));
    let requests = model.requests.into_inner().unwrap();
    assert_eq!(report.trace.attempts[1].turn.as_ref(), requests[1].messages.last());
    let read = format!("{}{}", requests[0].messages[1].content, requests[1].messages[1].content);
    for (number, paragraph) in (1..).zip(&paragraphs) {
        assert_eq!(read.matches(&format!("[{number}] {paragraph}")).count(), 1);
    }

    for (replies, reason) in [
        ([r#"{"facts": [], "role": "a"}"#, r#"{"facts": [], "role": "b"}"#], "disagree about `role`"),
        ([r#"{"facts": []}"#; 2], "Find something"),
    ] {
        assert!(abstained(&run(job(&skill, &inputs, &saying(&replies))).await).contains(reason));
    }
    let solid = json!({ "cv": paragraphs.join(" ") });
    assert!(abstained(&run(job(&skill, &solid, &saying(&[]))).await).contains("paragraph 1 is too long"));
}
