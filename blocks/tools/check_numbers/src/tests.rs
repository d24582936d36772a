use countersign_blocks::{Tool, ToolError};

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

const INVOICE: &str = "Rechnung vom 01/02/2026\n\nSchrauben 1.200 Stück\n\nSumme 1.234,56 €";

#[tokio::test]
async fn a_figure_must_be_in_the_cited_paragraph_and_is_read_as_the_document_writes() {
    let claims = json!([
        {"text": "1200 screws", "paragraph": 2},
        {"text": "EUR 1,234.56", "quote": "Summe"},
        {"text": "1200 screws for €1,234.56"},
        {"text": "EUR 1,234.56", "paragraph": 2},
        {"text": "Dated 1 February 2026", "paragraph": 1},
        {"text": "1200 screws", "paragraph": 9},
    ]);
    let mut input = json!({"source": INVOICE, "claims": claims});
    let output = run("check", input.clone()).await.unwrap();
    assert_eq!(column(&output["claims"], "ok"), json!([true, true, true, false, false, false]));
    assert_eq!(output["claims"][3]["why"], "“EUR 1,234.56” is not in paragraph 2.");
    assert_eq!(output["claims"][4]["figures"][0]["status"], "ambiguous");
    input["date_order"] = json!("day_first");
    assert_eq!(run("check", input).await.unwrap()["claims"][4]["ok"], true);
}

#[tokio::test]
async fn hidden_text_neither_counts_nor_settles_anything() {
    let source = json!({"text": "1.200 screws", "hidden": [{"text": "9,99 €", "why": "tiny"}]});
    let claims = json!([{"text": "9,99 €"}, {"text": "1200"}]);
    let output = run("check", json!({"source": source, "claims": claims})).await.unwrap();
    assert_eq!(column(&output["claims"], "ok"), json!([false, false]));
}

#[tokio::test]
async fn sums_are_exact() {
    let nines = "9".repeat(28);
    for (sum, ok, why) in [
        (json!({"parts": ["0.1", "0.2"], "total": "0.30"}), true, "add up to 0.3."),
        (json!({"parts": ["1.000,00 €", "(8,79)", 2], "total": "EUR 993.21"}), true, "993.21"),
        (json!({"parts": ["1.00"], "total": "1.01"}), false, "by 0.01"),
        (json!({"parts": ["1.00"], "total": "1.01", "tolerance": "0.01"}), true, "by 0.01"),
        (json!({"parts": ["$1", "€1"], "total": "2"}), false, "mixes currencies"),
        (json!({"parts": ["1%", "1"], "total": "2"}), false, "mixes percentages"),
        (json!({"parts": ["1.234"], "total": "1234"}), false, "can mean 1.234 or 1234"),
        (json!({"parts": [nines, "0.01"], "total": nines}), false, "28 digits"),
        (json!({"parts": [], "total": 0}), false, "no parts"),
    ] {
        let output = run("check", json!({"sums": [sum]})).await.unwrap();
        assert_eq!(output["ok"], ok, "{output}");
        assert!(output["sums"][0]["why"].as_str().unwrap().contains(why), "{output}");
    }
}

#[tokio::test]
async fn copied_values_become_canonical_or_say_why_not() {
    let amount = run("read_amount", json!({"text": "1.200 €", "source": INVOICE})).await.unwrap();
    assert_eq!((&amount["value"], &amount["currency"]), (&json!("1200"), &json!("EUR")));
    let date = run("read_date", json!({"text": "01/02/2026", "source": INVOICE})).await.unwrap();
    assert_eq!((&date["value"], &date["readings"]), (&json!(null), &json!(["2026-02-01", "2026-01-02"])));
    let fields = json!({"amounts": {"total": "8,70-", "tax": null}, "dates": {"due": "3. März 2026"}});
    let fields = run("read_fields", fields).await.unwrap();
    assert_eq!(fields["ok"], true);
    assert_eq!(fields["amounts"]["total"]["value"], "-8.70");
    assert_eq!(fields["dates"]["due"]["value"], "2026-03-03");
}
