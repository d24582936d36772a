use countersign_blocks::Risk;
use countersign_packages::{Control, Package, Scope, StepKind};
use serde_json::{Value, json};

use crate::{edited, example, loaded};

const SETTINGS: &str = r#"{"type": "object", "properties": {
  "teams": {"default": {}}, "list": {"default": []}, "home": {"default": "a"}, "categories": {"default": []},
  "limit": {"default": "10.00", "x-control": "lower"}, "score": {"default": 0.5, "x-control": "higher"},
  "check": {"default": true, "x-control": "true"}, "skip": {"default": false, "x-control": "false"},
  "allowed": {"default": ["a", "b"], "x-control": "fewer"}, "blocked": {"default": ["a"], "x-control": "more"}}}"#;
const SUPPLIER: &str = r#"{"type": "object", "properties": {
  "iban": {"type": "string", "x-index": true}, "note": {}, "copy": {}, "second": {}, "renamed": {}, "kept": {}}}"#;

/// `second` is written before `copy`, from which it comes, and that from `note`.
const STEPS: &str = "
- { id: model, model: ./skills/triage, with: { text: '${{ input.text }}', categories: [{ id: a, example: b }] } }
- { id: tool, tool: injection_scan.scan, with: { text: fixed } }
- { id: task, task: { form: { type: object } }, with: { shown: '${{ input.text }}' } }
- { id: reply, wait: { reply: true, timeout: 1d } }
- { id: sent, action: bank.pay }
- { id: get, tool: records.get, with: { type: supplier, key: '${{ input.name }}' } }
- { id: find, tool: records.find, with: { type: supplier, field: iban, equals: '${{ input.name }}' } }
- { id: w1, depends_on: [get], action: records.put, with: { type: supplier, key: a, values: { second: '${{ steps.get.output.values.copy }}' } } }
- { id: w2, depends_on: [get], action: records.put, with: { type: supplier, key: a, values: { copy: '${{ steps.get.output.values.note }}' } } }
- { id: w3, action: records.put, with: { type: supplier, key: '${{ input.name }}', values: { note: '${{ input.text }}', iban: '${{ settings.home }}' } } }
- id: set
  depends_on: [model, get]
  set:
    clean: ${{ settings.teams[steps.model.output.category].email }}
    dirty: ${{ steps.model.output.quote }}
    deep: { clean: a, dirty: '${{ input.name }}', '*': a }
    iban: ${{ steps.get.output.values.iban }}
- { id: ours, each: { items: '${{ settings.list }}', max: 5, steps: [{ id: inner, set: { clean: '${{ item }}', dirty: '${{ input.name }}' } }] } }
- { id: theirs, each: { items: '${{ case.files }}', max: 5, steps: [{ id: named, set: { name: '${{ item.name }}' } }] } }
- { id: rounds, repeat: { until: true, max: 2, steps: [{ id: round, set: { clean: a, dirty: '${{ input.name }}' } }] } }
";

fn with_step(mut step: Value) -> Package {
    step["depends_on"] = json!(["tool", "task", "reply", "sent", "find", "set", "ours", "theirs", "rounds"]);
    let mut files = edited(&[("character.yaml", "blocks:", "blocks:\n  bank: 1")]);
    let migration = "{ type: supplier, set: { renamed: '${{ record.gone }}', kept: '${{ record.iban }}' } }";
    files.extend(
        [
            ("workflow.yaml", format!("steps:{STEPS}- {step}")),
            ("settings.schema.json", SETTINGS.into()),
            ("records/supplier.schema.json", SUPPLIER.into()),
            ("records/migrations/0002_rename.yaml", migration.into()),
        ]
        .map(|(name, text)| (name.to_owned(), text)),
    );
    loaded(files)
}

fn pay(id: &str, to: &str) -> Value {
    json!({"id": id, "action": "bank.pay", "with": {"to": format!("${{{{ {to} }}}}"), "memo": "${{ input.text }}"}})
}

fn is_steered(package: &Package, id: &str) -> bool {
    let StepKind::Action(spec) = &package.workflow.get(id).unwrap().kind else { panic!("not an action") };
    !spec.steered.is_empty()
}

/// Puts an action for each expression into one loop, and returns the expressions that steer theirs.
fn steered<'e>(items: &str, expressions: &[&'e str]) -> Vec<&'e str> {
    let steps: Vec<_> = expressions.iter().enumerate().map(|(at, to)| pay(&format!("p{at}"), to)).collect();
    let package = with_step(json!({"id": "all", "each": {"items": items, "max": 1, "steps": steps}}));
    (0..)
        .zip(expressions)
        .filter(|(at, _)| is_steered(&package, &format!("p{at}")))
        .map(|(_, to)| *to)
        .collect()
}

#[test]
fn fixed_values_and_choices_between_them_are_trusted() {
    let trusted = [
        "'a'",
        "settings.home + case.id",
        "steps.model.status",
        "steps.task.output.account",
        "settings.teams[steps.model.output.category].email",
        "settings.teams[?input.name].orValue(settings.home)",
        "settings.list.filter(c, c.id == input.name)[0].email",
        "settings.list.filter(c, c.id == input.name).map(c, c.email)[0]",
        "settings.list.map(c, c.id == input.name, c.email)[0]",
        "settings.list.map(input, input.email)[0]",
        "input.name == 'x' ? settings.home : 'b'",
        "{'a': 'b'}[input.name]",
        "string(math.abs(-1))",
        "steps.set.output.clean",
        "steps.set.output.deep.clean",
        "steps.set.output.iban",
        "steps.get.output.values.kept",
        "steps.find.output.items[0].values.iban",
        "steps.ours.output.items[0].inner.output.clean",
        "steps.rounds.output.last.round.output.clean",
        "item.email",
        "index",
    ];
    assert_eq!(steered("${{ settings.list.filter(c, c.id == input.name) }}", &trusted), [""; 0]);
}

#[test]
fn whatever_can_hold_an_untrusted_value_steers() {
    let untrusted = [
        "input.name",
        "input['name']",
        "input[settings.home]",
        "input.?phone.orValue(settings.home)",
        "input.name == 'x'",
        "has(input.phone)",
        "size(input.text)",
        "case.files[0].name",
        "case[settings.home]",
        "steps.model.output.category",
        "steps.model",
        "steps.model[settings.home]",
        "steps.tool.output.score",
        "steps.sent.output.account",
        "steps.reply.output.message.text",
        "settings.home + input.name",
        "settings.home.replace('a', input.name)",
        "settings.home.substring(size(input.name))",
        "settings.teams[?input.name].orValue(input.name)",
        "settings.?home.optMap(h, input.name).value()",
        "input.?name.optMap(settings, settings).value()",
        "settings.home == 'a' ? input.name : 'b'",
        "true ? 'a' : (true ? 'b' : input.name)",
        "[settings.home, input.name][0]",
        "{'a': input.name}.a",
        "{input.name: 1}.map(k, k)[0]",
        "[input.name].filter(n, n in settings.list)[0]",
        "settings.list.map(c, input.name)[0]",
        "settings.list.exists(c, c == input.name)",
        "[input].map(settings, settings.name)[0]",
        "[1].map(input, 1)[0] + input.name",
        "input.name.split('').map(c, settings.teams[c]).join('')",
        "render('reply.txt', {'name': input.name, 'refund': ''})",
        "decimal_add(settings.limit, input.name)",
        "steps.set.output.dirty",
        "steps.set.output",
        "steps.set.output[settings.home]",
        "steps.set.output.deep.dirty",
        "steps.set.output.deep[settings.home]",
        "steps.get.output.key",
        "steps.get.output.values",
        "steps.get.output.values[settings.home]",
        "steps.get.output.values.note",
        "steps.get.output.values.copy",
        "steps.get.output.values.second",
        "steps.get.output.values.renamed",
        "steps.find.output.items[0].key",
        "steps.find.output.items[0].values.note",
        "steps.find.output.items.map(r, r.values.note)[0]",
        "steps.ours.output.items[0].inner.output.dirty",
        "steps.ours.output.items.map(i, i.inner.output.dirty)[0]",
        "steps.theirs.output.items[0].named.output.name",
        "size(steps.theirs.output.items)",
        "steps.rounds.output.last.round.output.dirty",
        "steps.rounds.output.items[0].round.output.dirty",
        "item",
        "index",
    ];
    assert_eq!(steered("${{ [settings.home, input.name] }}", &untrusted), untrusted);
}

#[test]
fn a_later_write_of_a_whole_map_makes_every_field_untrusted() {
    let write = json!({"id": "write", "depends_on": ["pay"], "action": "records.put",
        "with": {"type": "supplier", "key": "a", "values": "${{ steps.model.output }}"}});
    let steps = [pay("pay", "steps.set.output.iban"), write];
    let package = with_step(json!({"id": "all", "repeat": {"until": true, "max": 1, "steps": steps}}));
    assert_eq!(["pay", "write", "sent", "w3"].map(|id| is_steered(&package, id)), [true, false, false, true]);
}

#[test]
fn what_a_rule_or_a_steering_field_reads_is_a_control_or_guarded() {
    let with_rule = |when: &str| {
        let mut step = pay("pay", "steps.set.output.clean");
        step["risk"] = json!([{"when": when, "to": "high", "because": "Because."}]);
        with_step(step)
    };
    let guarded = |package: &Package| Vec::from_iter(package.records.types["supplier"].guarded.clone());
    let package = with_rule("payload.to != steps.set.output.iban && settings.home != settings.limit");
    assert_eq!(guarded(&package), [("iban".to_owned(), Risk::High)]);
    let controls =
        ["teams", "home", "limit", "list"].map(|name| package.settings.controls.get(name).copied());
    assert_eq!(controls, [Some(Control::None), Some(Control::None), Some(Control::Lower), None]);
    assert!(package.records.types["customer"].guarded.is_empty());
    assert_eq!(Vec::from_iter(package.record_types_used()), ["supplier"]);

    assert_eq!(
        guarded(&with_rule("steps.find.output.items[0].values.note == 1")).len(),
        2,
        "and the field searched"
    );
    for unclear in [
        "!steps.get.output.found",
        "size(steps.find.output.items) == 0",
        "steps.get.output.values[input.name]",
    ] {
        assert_eq!(guarded(&with_rule(unclear)).len(), 6, "{unclear}");
    }
    assert_eq!(with_rule("settings[input.name]").settings.controls.len(), 10);
}

#[test]
fn only_a_change_in_the_stricter_direction_is_no_loosening() {
    let settings = with_step(pay("pay", "settings.home")).settings;
    let stricter = json!({"limit": "9.5", "score": 1, "check": true, "skip": false, "allowed": ["b"],
        "blocked": ["b", "a"], "list": [1]});
    assert_eq!(settings.loosenings(&json!({}), &stricter), [""; 0]);
    let looser = json!({"limit": "100", "score": 0.25, "check": false, "skip": true, "allowed": ["c"],
        "blocked": [], "home": "b"});
    assert_eq!(
        settings.loosenings(&settings.defaults, &looser).join(" ").replace("The setting ", ""),
        "`limit` goes up. `score` goes down. `check` is turned off. `skip` is turned on. \
         `allowed` gains an entry. `blocked` loses an entry. `home` changes."
    );
    assert_eq!(settings.loosenings(&stricter, &json!({})).len(), 4, "back to the defaults");
    assert_eq!(settings.loosenings(&json!({}), &json!({"limit": "lots"})), ["The setting `limit` changes."]);
}

#[test]
fn records_migrate_and_change_through_a_fixed_workflow() {
    let package = loaded(example());
    let (records, old) = (&package.records, json!({"comment": "Fine", "watched": true}));
    let customer = &records.types["customer"];
    assert_eq!(
        (records.version(), customer.indexed.join(","), customer.guarded.len()),
        (1, "watched".into(), 1)
    );
    assert_eq!(records.migrate("customer", 0, old.clone()), Ok(json!({"watched": true, "feedback": "Fine"})));
    assert_eq!(records.migrate("customer", 0, json!({})), Ok(json!({})));
    assert!(records.migrate("customer", 1, old).unwrap_err().contains("`comment` is not a known field"));
    assert!(records.migrate("customer", 2, json!({})).unwrap_err().contains("the migrations end at 1"));

    let change = package.record_change.unwrap();
    let put = json!({"type": "customer", "key": "a", "values": {"watched": false}, "version": 2});
    for (input, id) in [(put, "put"), (json!({"type": "customer", "key": "a"}), "delete")] {
        let scope = Scope::new().with("input", &input);
        let due = change.steps().filter(|step| step.when.as_ref().unwrap().test(&scope).unwrap());
        let due: Vec<_> = due.map(|step| (step.id.as_str(), step.with.evaluate(&scope).unwrap())).collect();
        assert_eq!(due, [(id, input.clone())]);
    }
}

#[test]
fn an_upgrade_lists_what_changed_and_what_loosens() {
    let old = loaded(example());
    assert_eq!(Package::differences(&old, &loaded(example())), []);
    let new = loaded(edited(&[
        ("character.yaml", "blocks:", "blocks:\n  bank: 1"),
        ("character.yaml", "0, local_models_only: false", "30, local_models_only: true"),
        ("character.yaml", "autonomy: solo", "autonomy: paired"),
        ("character.yaml", "approvers: help-desk-approvers", "approvers: everyone"),
        ("workflow.yaml", "action: webhook.post", "action: webhook.post\n    risk: high"),
        ("workflow.yaml", "steps.customer.output.?values.?watched.orValue(false)", "false"),
        ("settings.schema.json", "100.00", "500.00"),
        ("policies.cedar", "", "forbid(principal, action, resource);"),
    ]));
    let found = Package::differences(&old, &new);
    let found: Vec<_> =
        found.iter().map(|one| format!("{} {}: {}", one.area, one.loosens, one.text)).collect();
    assert_eq!(
        found,
        [
            "blocks true: It may now use `bank` ^1.",
            "risk false: Its autonomy ceiling goes from `solo` to `paired`.",
            "groups true: Its approvers are now the group `everyone`, in place of `help-desk-approvers`.",
            "privacy false: It now requires local models.",
            "privacy true: By default, closed cases are now erased after 30 days.",
            "actions true: The action `pay` loses the rule that makes it `high` when `steps.customer.output.?values.?watched.orValue(false)`.",
            "actions false: The action `pay` gains the rule that makes it `high` when `false`.",
            "actions false: The action `reply` goes from the risk `medium` to `high`.",
            "policies false: policies.cedar gains `forbid(principal, action, resource);`",
            "settings true: The setting `large_refund` has another default.",
            "records true: Writing `watched` of `customer` is no longer guarded.",
        ]
    );
}

#[test]
fn a_language_only_chooses() {
    let steering = ["render_in('de', 'reply.txt', {'name': input.name})", "language_of('a', [input.name])"];
    let choosing = ["render_in(input.name, 'reply.txt', {})", "language_of(input.text, settings.list)"];
    assert_eq!(steered("${{ settings.list }}", &[steering, choosing].concat()), steering);
}
