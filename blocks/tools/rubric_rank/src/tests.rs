use countersign_blocks::{Tool, ToolError};
use proptest::{
    prelude::*,
    sample::select,
    test_runner::{Config, RngSeed},
};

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

fn criteria() -> Value {
    json!([{"id": "a", "title": "Licence", "weight": 0.1, "must_have": true}, {"id": "b", "weight": "0.2"}, {"id": "c", "weight": 0.3}])
}

fn candidate(id: &str, verdicts: &str) -> Value {
    let finding =
        |(criterion, verdict)| json!({"criterion": criterion, "verdict": verdict, "quote": "words"});
    let findings = ["a", "b", "c", "a"].into_iter().zip(verdicts.split_whitespace()).map(finding);
    json!({"id": id, "findings": findings.collect::<Value>()})
}

async fn ranking(candidates: &[Value]) -> Value {
    run("rank", json!({"criteria": criteria(), "candidates": candidates})).await.unwrap()["candidates"].take()
}

#[tokio::test]
async fn ties_are_shared_and_a_failed_must_have_ranks_last() {
    let rows = ranking(&[
        candidate("failed", "not_met met met"),
        candidate("tie2", "met met unknown"),
        candidate("tie1", "unknown not_met met"),
        candidate("best", "met met partly"),
    ])
    .await;
    assert_eq!(column(&rows, "id"), json!(["best", "tie1", "tie2", "failed"]));
    assert_eq!(column(&rows, "rank"), json!([1, 2, 2, 4]));
    assert_eq!(column(&rows, "score"), json!(["75.00", "50.00", "50.00", "83.33"]));
    assert_eq!(column(&rows, "at_most"), json!(["75.00", "66.67", "100.00", "83.33"]));
    assert_eq!(column(&rows, "needs_person"), json!([false, true, false, false]));
    assert_eq!(
        rows[2]["why"],
        "0.3 of 0.6 points, which is 50.00 out of 100. The document does not say: c. Shares rank 2 with 1 other."
    );
    assert_eq!(rows[0]["criteria"][1]["why"], "c: partly met, 0.15 of 0.3 points.");
}

#[tokio::test]
async fn whoever_cannot_be_scored_comes_first_and_goes_to_a_person() {
    let mut unquoted = candidate("x", "met met met");
    unquoted["findings"][1]["quote"] = json!(" ");
    let odd = ["met met", "met met met not_met", "unknown unknown unknown"]
        .map(|verdicts| candidate("x", verdicts));
    for unscored in odd.into_iter().chain([unquoted, json!({"id": "x"})]) {
        let rows = ranking(&[candidate("best", "met met met"), unscored]).await;
        assert_eq!(column(&rows, "rank"), json!([null, 1]));
        assert_eq!(column(&rows, "score"), json!([null, "100.00"]));
        assert_eq!(column(&rows, "needs_person"), json!([true, false]));
    }
}

#[tokio::test]
async fn a_broken_rubric_is_refused() {
    for (criteria, candidates, why) in [
        (json!([{"id": "a", "weight": -1}]), json!([]), "weight -1"),
        (json!([{"id": "a", "weight": 0}]), json!([]), "above 0"),
        (json!([{"id": "a", "weight": 1}, {"id": "a", "weight": 2}]), json!([]), "Two criteria"),
        (criteria(), json!([{"id": "x"}, {"id": "x"}]), "Two candidates"),
    ] {
        let error = run("rank", json!({"criteria": criteria, "candidates": candidates})).await.unwrap_err();
        assert!(error.0.contains(why), "{error}");
    }
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() })]

    #[test]
    fn order_does_not_matter_and_nobody_is_dropped(
        verdicts in prop::collection::vec(prop::collection::vec(select(vec!["met", "partly", "not_met", "unknown"]), 2..5), 0..12),
        order in Just((0..12usize).collect::<Vec<_>>()).prop_shuffle(),
    ) {
        let shuffle = |list: &mut Value| {
            let items = list.as_array().unwrap();
            *list = order.iter().filter_map(|&at| items.get(at).cloned()).collect();
        };
        let candidates: Value = verdicts.iter().enumerate().map(|(id, all)| candidate(&id.to_string(), &all.join(" "))).collect();
        let input = json!({"criteria": criteria(), "candidates": candidates});
        let mut shuffled = input.clone();
        shuffle(&mut shuffled["criteria"]);
        shuffle(&mut shuffled["candidates"]);
        for candidate in shuffled["candidates"].as_array_mut().unwrap() {
            shuffle(&mut candidate["findings"]);
        }
        let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
        let [first, second] = [input, shuffled].map(|input| runtime.block_on(run("rank", input)).unwrap());
        prop_assert_eq!(first["candidates"].as_array().unwrap().len(), verdicts.len());
        prop_assert_eq!(first, second);
    }
}
