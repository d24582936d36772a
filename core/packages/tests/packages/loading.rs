use std::{collections::BTreeSet, sync::Arc, time::Duration};

use countersign_blocks::Risk;
use countersign_packages::{Origin, Package, Scope, Skill, StepKind, load, load_stored};
use serde_json::{Value, json};

use crate::{edited, environment, example, loaded};

fn triage(package: &Package) -> &Skill {
    let StepKind::Model(skill) = &package.workflow.get("classify").unwrap().kind else {
        panic!("not a model")
    };
    skill
}

#[test]
fn the_manuals_example_loads_and_drafts_its_reply() {
    let package = loaded(example());
    assert!(package.warnings.is_empty());
    let titles: Vec<_> = package.workflow.steps().map(|step| step.title.as_str()).collect();
    assert_eq!(titles[..6], ["Scan", "Classify", "Spam", "Decide the refund", "Draft", "Reply"]);
    let kinds: BTreeSet<_> = package.workflow.all_steps().map(|step| step.kind.as_str()).collect();
    assert_eq!(
        Vec::from_iter(kinds),
        ["action", "each", "end", "model", "repeat", "set", "task", "tool", "wait"]
    );
    let deadline = package.character.deadline_for(&json!({}), &package.settings.defaults);
    assert_eq!(deadline, Some(Ok(Duration::from_secs(5 * 86_400))));
    let input = json!({"name": "<Ada> {{ 1 }}", "text": "Charged\r\n\ttwice. ".repeat(20)});
    let steps =
        json!({"classify": {"output": {"category": "billing"}}, "refund": {"output": {"amount": "10.00"}}});
    let scope =
        Scope::new().with("input", &input).with("steps", &steps).with("settings", &package.settings.defaults);
    assert_eq!(
        package.workflow.get("draft").unwrap().with.evaluate(&scope).unwrap(),
        json!({"team": "billing", "message": "Dear <Ada> {{ 1 }},\n\nThank you for your message. We will refund 7.50."})
    );
    let title = package.character.title.unwrap().evaluate_line(&scope).unwrap();
    assert!(title.starts_with("<Ada> {{ 1 }}: Charged twice. Charged") && title.ends_with('…'));
    assert_eq!(title.chars().count(), 120);
}

#[test]
fn the_manuals_rules_and_review_work_with_and_without_their_optional_values() {
    let package = loaded(example());
    let StepKind::Action(pay) = &package.workflow.get("pay").unwrap().kind else { panic!("not an action") };
    let judge = |refund: &str, customer: Value, receipt: Value| {
        let payload = json!({"body": {"refund": refund}});
        let steps = json!({"classify": {"output": {"quote": "twice"}}, "customer": {"output": customer}, "receipt": receipt});
        let scope = Scope::new()
            .with("payload", &payload)
            .with("steps", &steps)
            .with("settings", &package.settings.defaults);
        let applied: Vec<_> = pay.rules.iter().map(|rule| rule.when.test(&scope).unwrap()).collect();
        json!([applied, pay.review.as_ref().unwrap().evidence.evaluate(&scope).unwrap()])
    };
    assert_eq!(judge("99.00", json!({"found": false}), json!({})), json!([[false, false], ["twice"]]));
    assert_eq!(
        judge("100.01", json!({"values": {"watched": true}}), json!({"output": {"text": "Paid"}})),
        json!([[true, true], ["twice", "Paid"]])
    );
}

#[test]
fn a_template_never_prints_a_missing_value_or_runs_without_end() {
    let steps = json!({"classify": {"output": {"category": "spam"}}, "refund": {}});
    let failure = |template: &str, name: Value| {
        let package = loaded(edited(&[("templates/reply.txt", "{{ name }}", template)]));
        let input = json!({"name": name});
        let scope = Scope::new().with("input", &input).with("steps", &steps).with("settings", &Value::Null);
        package.workflow.get("draft").unwrap().with.evaluate(&scope).unwrap_err().reason
    };
    assert_eq!(
        failure("{{ nam }}", json!("Ada")),
        "`render` failed: undefined value at `nam` in line 2 of `reply.txt`"
    );
    assert!(failure("{{ name }}", Value::Null).contains("undefined value"));
    let endless = "{% for a in range(9999) %}{% for b in range(9999) %}x{% endfor %}{% endfor %}";
    assert!(failure(endless, json!("Ada")).contains("fuel"));
}

#[test]
fn an_actions_fields_are_traced_to_their_sources() {
    let origins = |endpoint: &str| {
        let package =
            loaded(edited(&[("workflow.yaml", "endpoint: replies", &format!("endpoint: {endpoint}"))]));
        let StepKind::Action(action) = &package.workflow.get("reply").unwrap().kind else {
            panic!("not an action")
        };
        assert_eq!((action.operation.to_string().as_str(), action.risk), ("webhook.post", Risk::Medium));
        Vec::from_iter(action.origins["endpoint"].clone())
    };
    let (model, task) = (Origin::Model("classify".into()), Origin::Task("refund".into()));
    assert_eq!(origins("replies"), [Origin::Fixed]);
    assert_eq!(origins("${{ settings.fee + case.id + steps.classify.status }}"), [Origin::Fixed]);
    assert_eq!(origins("${{ steps.draft.output.team }}"), std::slice::from_ref(&model));
    assert_eq!(origins("${{ steps.draft.output.message }}"), [Origin::Fixed, Origin::Input, task.clone()]);
    assert_eq!(
        origins("${{ steps.draft.output[case.id] }}"),
        [Origin::Fixed, Origin::Input, model.clone(), task]
    );
    assert_eq!(origins("${{ steps.scan.output.score }}"), [Origin::Input, Origin::Tool("scan".into())]);
    assert_eq!(origins("${{ [steps.classify].map(settings, settings.output.quote)[0] }}"), [model]);
}

#[test]
fn a_skill_is_prepared_once_for_the_same_trusted_inputs() {
    let package = loaded(example());
    let (skill, categories) = (triage(&package), &package.settings.defaults["categories"]);
    let first = skill.prepare(&json!({"text": "one", "categories": categories})).unwrap();
    assert!(Arc::ptr_eq(&first, &skill.prepare(&json!({"text": "two", "categories": categories})).unwrap()));
    assert!(first.prompt.contains("- billing\n- technical\n- spam"));
    assert_eq!(
        first.examples[0].output.to_string(),
        r#"{"quote":"I was charged twice.","category":"billing"}"#
    );

    let other = skill.prepare(&json!({"text": "one", "categories": [{"id": "a", "example": "b"}]})).unwrap();
    let answer = json!({"quote": "x", "category": "a"});
    assert!(other.output.check(&answer).is_ok() && first.output.check(&answer).is_err());

    let failure = |inputs| skill.prepare(&inputs).unwrap_err().to_string();
    assert!(failure(json!({"text": 1, "categories": categories})).contains("`text` is not of type"));
    assert!(failure(json!({"text": ""})).contains("`categories` is required"));
    let empty_example = json!({"text": "", "categories": [{"id": "a", "example": ""}]});
    assert!(failure(empty_example).contains("in example 1, `output.quote` must not be empty"));
}

#[test]
fn a_stored_package_keeps_the_shared_skill_that_it_was_loaded_with() {
    let files = edited(&[
        ("character.yaml", "blocks:", "blocks:\n  sort: \"1\""),
        ("workflow.yaml", "./skills/triage", "sort"),
    ]);
    let before = loaded(files.clone());
    let mut later = environment();
    later.shared_skills.values_mut().for_each(|text| *text = text.replace("1.0.0", "1.1.0"));
    let (stored, fresh) = (load_stored(before.files.clone(), &later).unwrap(), load(files, &later).unwrap());
    assert_eq!((stored.digest, triage(&stored).version.minor), (before.digest, 0));
    assert_eq!((fresh.digest == before.digest, triage(&fresh).version.minor), (false, 1));
    assert_eq!(load(example(), &later).unwrap().digest, loaded(example()).digest, "only pinned skills count");
}

#[test]
fn steps_may_be_written_in_any_order_and_yaml_keeps_text_as_text() {
    let first =
        "steps:\n  - { id: last, depends_on: [reply, reply], set: { country: NO, zip: 01234, n: '7' } }";
    let policy = "forbid(principal, action, resource) when { resource.amount > 5 };";
    let package = loaded(edited(&[("workflow.yaml", "steps:", first), ("policies.cedar", "", policy)]));
    let mut seen = Vec::new();
    for step in package.workflow.steps() {
        assert!(step.depends_on.iter().all(|id| seen.contains(&id)));
        seen.push(&step.id);
    }
    let last = package.workflow.get("last").unwrap();
    assert_eq!(last.depends_on, ["reply"]);
    assert_eq!(
        last.with.evaluate(&Scope::new()).unwrap(),
        json!({"country": "NO", "zip": "01234", "n": "7"})
    );
    assert_eq!(package.policies.unwrap().policies().count(), 1);
}

#[test]
fn only_the_settings_rule_a_step_out() {
    let mut files = example();
    let conditions = [
        ("off", "1 > 2 && has(input.text)"),
        ("tested", "has(input.text)"),
        ("optional", "input.?text.hasValue()"),
        ("other_step", "has(steps.first.output)"),
    ];
    let steps = conditions.map(|(id, when)| {
        format!("  - {{ id: {id}, depends_on: [first], when: '${{{{ {when} }}}}', set: {{}} }}\n")
    });
    files.insert(
        "workflow.yaml".to_owned(),
        format!("steps:\n  - {{ id: first, set: {{}} }}\n{}", steps.concat()),
    );
    let package = loaded(files);
    let used = package.workflow.steps_in_use(&package.settings.defaults);
    assert_eq!(
        Vec::from_iter(used.iter().map(|step| &step.id)),
        ["first", "tested", "optional", "other_step"]
    );
}
