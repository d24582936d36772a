use countersign_packages::{EvalError, Expr, Scope};
use proptest::{prelude::*, test_runner::RngSeed};
use serde_json::{Value, json};

use crate::{edited, loaded};

fn input() -> Value {
    json!({
        "n": 3, "whole": 2.0, "half": 0.5, "text": "secret", "none": null, "list": [3, 1, 2],
        "map": {"e": 1, "d": 2, "c": 3, "b": 4, "a": 5}, "many": vec![0; 400],
    })
}

fn evaluate(source: &str) -> Result<Value, EvalError> {
    Expr::compile(source).unwrap().evaluate(&Scope::new().with("input", &input()))
}

#[test]
fn json_values_behave_as_cel_literals_do() {
    for (source, expected) in [
        ("input.n + 1", json!(4)),
        ("input.n - 5", json!(-2)),
        ("input.whole + 1", json!(3)),
        ("input.n == 3 && input.n > 2.5 && input.half < 1 && input.n in [3]", json!(true)),
        ("double(input.n) * input.half", json!(1.5)),
        ("has(input.absent) || !has(input.n)", json!(false)),
        ("input.?absent.orValue('x')", json!("x")),
        ("input.?n", json!(3)),
        ("input.none", Value::Null),
        ("size(input) + input['n']", json!(11)),
        ("type(input.text) == string", json!(true)),
        ("input.list.filter(n, n > 1).sort()", json!([2, 3])),
        ("input.list.sortBy(n, -n)", json!([3, 2, 1])),
        ("input.map.map(key, key).join('').upperAscii()", json!("ABCDE")),
        ("input.map.exists(key, input.map[key] == 5)", json!(true)),
        ("math.greatest(input.n, 7) + math.abs(-1)", json!(8)),
        ("input.text.matches('^s.c')", json!(true)),
        ("timestamp('2027-01-31T00:00:00Z') + duration('24h')", json!("2027-02-01T00:00:00.000000Z")),
        ("decimal_add('0.1', '0.20')", json!("0.30")),
        ("decimal_sub('1.50', '1.5')", json!("0.00")),
        ("decimal_mul('19.99', input.n)", json!("59.97")),
        ("decimal_div('10', 3, 2)", json!("3.33")),
        (
            "[decimal_round('2.345', 2), decimal_round('-0.001', 2), decimal_round(2, 2)]",
            json!(["2.35", "0.00", "2.00"]),
        ),
        ("decimal_sum(['0.00', '1', 2])", json!("3.00")),
        ("[decimal_cmp('9', '10'), decimal_cmp('1.0', 1)]", json!([-1, 0])),
    ] {
        assert_eq!(evaluate(source), Ok(expected), "{source}");
    }
}

#[test]
fn errors_say_why_and_never_repeat_a_value() {
    for (source, reason) in [
        ("input.absent", "`absent` has no value"),
        ("input.absent != 'reject'", "`absent` has no value"),
        ("input.text.first", "`first` has no value"),
        ("other + 1", "`other` has no value"),
        ("input.?absent", "it has no value"),
        ("input.map[input.text]", "a key that it looks up"),
        ("input.list[3]", "no item at that position"),
        ("input.text + 1", "string"),
        ("input.text < 1", "string"),
        ("int(input.text)", "`int`"),
        ("input.n / 0", "divides by zero"),
        ("1.0 / 0.0", "not finite"),
        ("{1: 2}", "keys are not all text"),
        ("input.many.all(a, input.many.all(b, a == b))", "iteration budget"),
        ("decimal_add(input.half, 1)", "takes no float"),
        ("decimal_add(input.text, 1)", "needs an amount"),
        ("decimal_add('1,50', 1)", "needs an amount"),
        ("decimal_add('', 1)", "needs an amount"),
        ("decimal_div(1, '0.0', 2)", "cannot divide by zero"),
        ("decimal_add('79228162514264337593543950335', '0.1')", "more than 28 digits"),
        ("decimal_mul('0.000000000000001', '0.000000000000001')", "more than 28 digits"),
    ] {
        let error = evaluate(source).unwrap_err();
        assert!(error.reason.contains(reason) && !error.reason.contains("secret"), "{error}");
    }
    let not_a_condition = Expr::compile("'true'").unwrap().test(&Scope::new()).unwrap_err();
    assert_eq!(not_a_condition.reason, "it gives text, not true or false");
}

#[test]
fn deep_expressions_are_refused_or_run_within_the_stack() {
    assert!(Expr::compile(&format!("{}1{}", "(".repeat(500), ")".repeat(500))).is_err());
    assert!(Expr::compile(&format!("1{}", "+1".repeat(1500))).is_err());
    assert!(Expr::compile(&format!("input{}", ".a".repeat(1500))).is_err());
    assert_eq!(evaluate(&format!("{}1{}", "dyn(".repeat(30), ")".repeat(30))), Ok(json!(1)));
    assert!(Expr::compile(&format!("[1]{}", ".map(a, 1)".repeat(30))).is_err());
    assert_eq!(evaluate(&format!("[1]{}", ".map(a, 1)".repeat(14))), Ok(json!([1])));
    assert!(evaluate(&format!("{}1{}", "[1].map(a, ".repeat(7), ")".repeat(7))).is_ok());
    assert_eq!(evaluate(&format!("1{}", "+1".repeat(25))), Ok(json!(26)));
}

fn fill(values: &Value, input: &Value) -> Result<Value, EvalError> {
    let step = format!("steps:\n  - {}", json!({"id": "values", "set": values}));
    let package = loaded(edited(&[("workflow.yaml", "steps:", &step)]));
    package.workflow.get("values").unwrap().with.evaluate(&Scope::new().with("input", input))
}

#[test]
fn a_whole_expression_keeps_its_type_and_text_takes_only_scalars() {
    let values = json!({
        "typed": "${{ {'a': {'b': 1}} }}\n",
        "text": "é ${{ 1 + 1 }}${{ true }} ${{ '}}' + \"\\\"\" + r'\\' + '''it's''' }} ${{ '${{' }} }}",
        "absent": "${{ input.?phone }}",
        "list": ["${{ input.?phone }}", "${{ input.?name }}", 1],
    });
    let expected = json!({"typed": {"a": {"b": 1}}, "text": "é 2true }}\"\\it's ${{ }}", "list": ["Ada", 1]});
    assert_eq!(fill(&values, &json!({"name": "Ada"})), Ok(expected));
    for text in ["a ${{ null }}", "a ${{ [1] }}", "a ${{ input.?phone }}"] {
        assert!(fill(&json!({"text": text}), &json!({})).is_err(), "{text}");
    }
}

#[test]
fn text_in_a_case_is_never_evaluated() {
    let values = json!({"whole": "${{ input.text }}", "part": "<${{ input.text + '' }}>"});
    let filled = fill(&values, &json!({"text": "${{ input.name }}", "name": "Ada"}));
    assert_eq!(filled, Ok(json!({"whole": "${{ input.name }}", "part": "<${{ input.name }}>"})));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn sums_of_amounts_match_sums_of_cents(cents in prop::collection::vec(-99_999_999_i64..99_999_999, 1..8)) {
        let amount = |cents: i64| format!("{}{}.{:02}", if cents < 0 { "-" } else { "" }, cents.abs() / 100, cents.abs() % 100);
        let amounts = cents.iter().copied().map(amount).collect();
        let sum = Expr::compile("decimal_sum(input)").unwrap().evaluate(&Scope::new().with("input", &amounts));
        prop_assert_eq!(sum, Ok(amount(cents.iter().sum()).into()));
    }
}

#[test]
fn prose_is_read_by_whole_words_and_keeps_the_usual_language_unless_another_is_clear() {
    let language = |text: &str| format!("language_of('{text}', ['en', 'de', 'fr', 'es'])");
    for (source, expected) in [
        ("words('12, Große-Straße!')".to_owned(), json!(["12", "große", "straße"])),
        ("mentions('A GAS\\n leak!', ['fire', ' gas leak'])".to_owned(), json!(true)),
        ("mentions('The firewall', ['fire', '', '?']) || mentions('', [''])".to_owned(), json!(false)),
        (language("Unsere Mülltonne wurde am Dienstag nicht geleert."), json!("de")),
        (language("No han recogido la basura esta semana."), json!("es")),
        (language("Nie odebrano naszych śmieci we wtorek."), json!("pl")),
        (language("街灯が壊れています。"), json!("ja")),
        (language("pothole mill lane near school"), json!("en")),
        (language("Danke"), json!("en")),
    ] {
        assert_eq!(evaluate(&source).unwrap(), expected, "{source}");
    }
    assert!(evaluate("language_of('a', ['xx'])").is_err() && evaluate("language_of('a', [])").is_err());
}

#[test]
fn a_template_is_rendered_in_the_nearest_language() {
    let title = "${{ render_in(input.name, 'hi.txt', {}) }}";
    let package = loaded(edited(&[
        ("character.yaml", "${{ input.name }}: ${{ input.text }}", title),
        ("templates/hi.txt", "", "Hello"),
        ("templates/hi.de.txt", "", "Hallo"),
        ("templates/hi.de-CH.txt", "", "Grüezi"),
        ("templates/hi.old.txt", "", "No variant"),
    ]));
    for (language, expected) in [
        ("de", "Hallo"),
        ("de-AT", "Hallo"),
        ("de-CH", "Grüezi"),
        ("fr", "Hello"),
        ("old", "Hello"),
        ("", "Hello"),
    ] {
        let (title, input) = (package.character.title.as_ref().unwrap(), json!({ "name": language }));
        assert_eq!(title.evaluate_line(&Scope::new().with("input", &input)).unwrap(), expected);
    }
}
