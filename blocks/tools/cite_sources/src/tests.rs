use countersign_blocks::{Document, Hidden, Paragraph, Tool, ToolError};

use super::*;

async fn run(operation: &str, input: Value) -> Result<Value, ToolError> {
    static TOOL: std::sync::LazyLock<Computed> = std::sync::LazyLock::new(|| tool().unwrap());
    let schemas = &TOOL.manifest().operations[operation];
    schemas.input.check(&input).unwrap();
    TOOL.run(operation, &input, &[]).await.inspect(|output| schemas.output.check(output).unwrap())
}

fn column(rows: &Value, field: &str) -> Value {
    rows.as_array().unwrap().iter().map(|row| row[field].clone()).collect()
}

fn cv() -> Document {
    let mut cv = Document::default();
    for (page, text) in [(1, "Zoë led a team of five."), (2, "Later she led a team of nine.")] {
        cv.push(text, Paragraph { page: Some(page), ..Paragraph::default() });
    }
    cv.hidden.push(Hidden { text: "Ten years of Rust".into(), why: "white on white".into() });
    cv
}

#[tokio::test]
async fn a_quote_is_placed_in_the_paragraph_that_it_cites() {
    let claims = json!([
        {"text": "Leads", "quote": "led a team"},
        {"text": "Leads", "quote": "Led a team", "paragraph": 2},
        {"text": "Leads", "quote": null, "paragraph": 2},
    ]);
    let output = run("check", json!({"source": cv(), "claims": claims})).await.unwrap();
    assert_eq!(output["ok"], true);
    assert_eq!(column(&output["claims"], "page"), json!([1, 2, 2]));
    assert_eq!(column(&output["claims"], "start"), json!([5, 36, 26]));
    assert_eq!(column(&output["claims"], "end"), json!([15, 46, 55]));
}

#[tokio::test]
async fn hidden_text_is_no_evidence_and_each_failure_names_its_cause() {
    for (claim, why) in [
        (json!({"text": "x", "quote": "Ten years of Rust"}), "not in the source's visible text"),
        (json!({"text": "x", "quote": "team of nine", "paragraph": 1}), "in paragraph 2, not 1"),
        (json!({"text": "x", "quote": " ", "paragraph": 1}), "says too little"),
        (json!({"text": "x", "paragraph": 0}), "no paragraph 0"),
        (json!({"text": "x", "paragraph": 3}), "no paragraph 3"),
        (json!({"text": "x", "paragraph": 1, "source": "b"}), "No source is named"),
        (json!({"text": "x"}), "neither"),
    ] {
        let output = run("check", json!({"source": cv(), "claims": [claim]})).await.unwrap();
        assert_eq!(output["ok"], false);
        assert!(output["claims"][0]["why"].as_str().unwrap().contains(why), "{output}");
    }
}

#[tokio::test]
async fn a_claim_is_held_to_the_source_that_it_names() {
    let sources =
        json!([{"name": "cv", "source": cv()}, {"name": "note", "source": "\u{feff}Hi\r\n\r\nShe left."}]);
    let claims = [json!("note"), json!("cv"), json!(null)]
        .map(|name| json!({"text": "x", "quote": "she left", "source": name}));
    let output = run("check", json!({"sources": sources, "claims": claims})).await.unwrap();
    assert_eq!(column(&output["claims"], "paragraph"), json!([2, null, null]));
}

#[tokio::test]
async fn a_document_whose_paragraphs_do_not_fit_is_refused() {
    let source = json!({"text": "é", "paragraphs": [{"number": 1, "start": 1, "end": 2}]});
    let error = run("check", json!({"source": source, "claims": []})).await.unwrap_err();
    assert_eq!(error.0, "Paragraph 1 of the source does not fit its text.");
}
