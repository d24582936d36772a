use rand::{RngExt, rngs::StdRng, seq::IndexedRandom};
use serde_json::{Value, json};

/// Two to six steps of every kind, in any graph. JSON is YAML too.
pub fn random(rng: &mut StdRng) -> String {
    let steps = (0..rng.random_range(2..=6)).map(|index| {
        let mut step = match rng.random_range(0..12) {
            0 => json!({ "set": { "n": 1 } }),
            1 => json!({ "model": "./skills/draft", "with": { "about": "rent" } }),
            2 => json!({ "task": { "form": { "type": "object" } }, "timeout": "5h" }),
            3 => json!({ "wait": { "for": "2h" } }),
            4 => json!({ "each": { "items": [1, 2], "max": 2, "steps": [inner(rng, index)] } }),
            5 => json!({ "repeat": { "until": "${{ true }}", "max": 2, "steps": [inner(rng, index)] } }),
            _ => action(rng),
        };
        step["id"] = json!(format!("s{index}"));
        let before: Vec<_> =
            (0..index).filter(|_| rng.random_bool(0.3)).map(|earlier| format!("s{earlier}")).collect();
        if !before.is_empty() {
            step["trigger_rule"] =
                json!(["all_success", "one_success", "none_failed_min_one_success", "all_done"].choose(rng));
            step["depends_on"] = json!(before);
        }
        step
    });
    json!({ "steps": steps.collect::<Vec<_>>() }).to_string()
}

fn inner(rng: &mut StdRng, index: i32) -> Value {
    let mut step = action(rng);
    step["id"] = json!(format!("inner{index}"));
    step
}

fn action(rng: &mut StdRng) -> Value {
    let (operation, to) = (
        *["note", "mail", "book", "pay", "pay"].choose(rng).unwrap(),
        ["fixed", "${{ input.to }}"].choose(rng),
    );
    let with = json!({ "to": to, "amount": "${{ input.amount }}", "repeatable": rng.random_bool(0.3) });
    let mut step = json!({ "action": format!("bank.{operation}"), "with": with });
    if operation == "pay" {
        step["risk"] = json!([{ "when": "${{ payload.amount > settings.cut_off }}", "to": "critical", "because": "It is large." }]);
    }
    if rng.random_bool(0.2) {
        step["timeout"] = json!("4h");
    }
    step
}
