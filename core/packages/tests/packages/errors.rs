use countersign_packages::{Severity, load};

use crate::{SKILL, edited, environment, example, loaded};

const C: &str = "character.yaml";
const W: &str = "workflow.yaml";
const S: &str = "settings.schema.json";
const R: &str = "records/customer.schema.json";
const M: &str = "records/migrations/0001_rename_comment.yaml";
const P: &str = "policies.cedar";

/// Each row makes one mistake: in a file, replaces some text. It must give one error, on the line
/// that holds the fourth column, whose message and advice contain the fifth.
#[rustfmt::skip]
const MISTAKES: &[(&str, &str, &str, &str, &str)] = &[
    (C, "title:", "titel:", "titel", "unknown key `titel`\n  Did you mean `title`?"),
    (C, "name: Help desk\n", "", "# character", "`name` is missing"),
    (C, "slug: help-desk", "slug: Help/Desk", "slug", "`Help/Desk` is not a valid name"),
    (C, "version: 1.0.0", "version: 1.0", "version", "not a version"),
    (C, "name: Help desk", "name: A\nname: B", "name: B", "Keep one of the two."),
    (C, "  staff:", "\tstaff:", "staff", "spaces, not tabs"),
    (C, "webhook: \"1\"", "webhook: \"2\"", "webhook", "pinned to ^2, but its version here is 1.3.0"),
    (C, "webhook: \"1\"", "webhook: 1.10", "webhook", "Write it in quotes"),
    (C, "webhook: \"1\"", "webhook: 1\n  srot: 1", "srot", "no block `srot`\n  Did you mean `sort`?"),
    (C, "deadline: 5d", "deadline: 5 days", "deadline", "expected a duration like `90s`"),
    (C, "deadline: 5d", "deadline: ${{ case.id }}", "deadline", "a deadline cannot use `case`"),
    (C, "deadline: 5d", "deadline: ${{ settings.fe }}", "deadline", "Did you mean `fee`?"),
    (C, "autonomy: solo", "autonomy: sollo", "sollo", "Did you mean `solo`?"),
    (C, "staff: help-desk", "staff: admins", "staff", "is a role of the platform"),
    (C, "maxLength: 40", "maxLenght: 40", "maxLenght", "Did you mean `maxLength`?"),
    (C, "maxLength: 40", "maxLength: many", "many", "not a valid JSON Schema"),
    (C, "input.name", "input.nam", "title", "`input` has no field `nam`"),
    (C, "input.name", "settings.fee", "title", "a title cannot use `settings`"),
    (W, "    title: Decide", "    titl: Decide", "titl", "Did you mean `title`?"),
    (W, "Decide the refund", "Refund ${{ input.name }}", "title", "cannot hold an expression"),
    (W, "id: spam", "id: input", "id: input", "the id `input` is reserved"),
    (W, "id: spam", "id: scan # again", "again", "two steps have the id `scan`"),
    (W, "id: spam", "id: no-spam", "no-spam", "not a valid name"),
    (W, "[draft, scan]", "[drafts, scan]", "drafts", "no step `drafts`\n  Did you mean `draft`?"),
    (W, "[draft, scan]", "draft", "depends_on: draft", "expected a list, but found text"),
    (W, "  - id: scan\n", "  - id: scan\n    depends_on: [reply]\n", "[draft, scan]", "cycle: scan → reply → scan"),
    (W, "[classify, refund]", "[refund, draft]", "[refund, draft]", "cycle: draft → draft"),
    (W, "[classify, refund]", "[classify]", "${{ render", "`draft` reads `refund`, but does not wait for it"),
    (W, "output.category }}", "output.catgory }}", "catgory", "`steps.classify.output` has no field `catgory`\n  Did you mean `category`?"),
    (W, "output.team", "output.tean", "tean", "Did you mean `team`?"),
    (W, "steps.draft.output.team", "steps['draft'].output['tean']", "tean", "Did you mean `team`?"),
    (W, "steps.draft.output.team", "steps.draft.team", "draft.team", "`steps.draft` has no field `team`"),
    (W, "steps.draft.output.team", "draft", "{{ draft }}", "Did you mean `steps.draft.output`?"),
    (W, "steps.draft.output.team", "steps[input.name]", "steps[", "must be followed by a step's id"),
    (W, "steps.draft.output.team", "steps.scan.output.scor", "scor", "Did you mean `score`?"),
    (W, "steps.draft.output.team", "steps.refund.output.amont", "amont", "Did you mean `amount`?"),
    (W, "steps.draft.output.team", "settings.categories.map(c, c.idd)", "idd", "`settings.categories.*` has no field `idd`"),
    (W, "steps.draft.output.team", "settings.fees", "fees", "Did you mean `fee`?"),
    (W, "steps.draft.output.team", "case.files[0].nam", "files", "Did you mean `name`?"),
    (W, "steps.draft.output.team", "input.name.first", "first", "It is of type string."),
    (W, "input.?phone", "input.?fone", "fone", "Did you mean `phone`?"),
    (W, "input.?phone", "input.phone +", "phone +", "is not valid CEL"),
    (W, "input.?phone }}", "input.phone }", "input.phone", "never closed"),
    (W, "input.?phone", "true ? 1 : 2", "true ?", "Put the whole value in double quotes"),
    (W, "input.?phone", "decimal_ad(1, 2)", "decimal_ad", "Did you mean `decimal_add`?"),
    (W, "input.?phone", "decimal_div(1, 2)", "decimal_div", "Write `decimal_div(a, b, places)`."),
    (W, "input.?phone", "decimal_add(1, 8) > '10'", "decimal_add", "compares amounts as text"),
    (W, "'reply.txt'", "'replay.txt'", "${{ render", "Did you mean `reply.txt`?"),
    (W, "== 'spam' }}", "}} == 'spam'", "== 'spam'", "must be one expression"),
    (W, "none_failed_min_one_success", "one_sucess", "one_sucess", "Did you mean `one_success`?"),
    (W, "  - id: scan\n", "  - id: scan\n    trigger_rule: one_success\n", "rule: one_success", "needs steps to wait for"),
    (W, "action: webhook.post", "tool: webhook.post", "webhook", "changes something, so a `tool` step cannot call it"),
    (W, "tool: injection_scan", "action: injection_scan", "injection_scan", "Write `tool: injection_scan.scan`."),
    (W, "webhook.post", "webhook.pots", "pots", "Did you mean `post`?"),
    (W, "webhook.post", "webhok.post", "webhok", "Did you mean `webhook`?"),
    (W, "      endpoint: replies\n", "      endpoint: a\n      bdy: 1\n", "bdy", "has no input `bdy`\n  Did you mean `body`?"),
    (W, "with:\n      endpoint: replies\n", "with: # here\n", "# here", "`webhook.post` needs the input `endpoint`"),
    (W, "endpoint: replies", "endpoint: 7", "endpoint", "`endpoint` is not of type \"string\""),
    (W, "with:\n      text: ${{ input.text }}\n      cat", "with: # here\n      cat", "# here", "`triage` needs the input `text`"),
    (W, "${{ settings.categories }}", "${{ [input.name] }}", "[input.name]", "can come from the case's input"),
    (W, "${{ settings.categories }}", "${{ case.files }}", "case.files", "can come from the case's input"),
    (W, "${{ settings.categories }}", "[a]", "model:", "with the default settings"),
    (W, "./skills/triage", "triage", "model:", "Did you mean `./skills/triage`?"),
    (W, "./skills/triage", "sort", "model:", "`sort` is not pinned"),
    (W, "end: ignored", "wait: { for: 3 }", "wait", "expected a duration"),
    (W, "end: ignored", "wait: { for: 9999d }", "wait", "at most `3650d`"),
    (W, "end: ignored", "wait: { until: tomorrow }", "wait", "expected a time like"),
    (W, "end: ignored", "wait: { reply: true }", "wait", "`timeout` is missing"),
    (W, "end: ignored", "wait: { for: 1d, reply: true }", "wait", "exactly one thing"),
    (W, "end: ignored", "end: ignored\n    timeout: 1d", "timeout", "`timeout` has no meaning for `end` steps"),
    (W, "timeout: 3d", "timeout: soon", "soon", "expected a duration"),
    (W, "      max: 10\n", "", "each:", "`max` is missing"),
    (W, "max: 10", "max: 1001", "1001", "from 1 to 1000"),
    (W, "as: office", "as: input", "as: input", "the name `input` is taken"),
    (W, "${{ settings.copy_to }}", "accounts", "items:", "expected a list, but found text"),
    (W, "${{ office }}", "${{ ofice }}", "ofice", "Did you mean `office`?"),
    (W, "${{ office }}", "${{ office.name }}", "office.name", "It is of type string."),
    (W, "${{ office }}", "${{ steps.reply.status }}", "reply.status", "Add `reply` to the `depends_on` of `copies`."),
    (W, "${{ office }}", "${{ steps.copies.status }}", "copies.status", "or a loop that it is in"),
    (W, "input.?phone", "index", "{{ index", "there is no variable `index`"),
    (W, "id: copy\n", "id: scan # again\n", "again", "two steps have the id `scan`"),
    (W, "- id: copy\n", "- { id: stop, end: early }\n        - id: copy\n", "early", "cannot end the case"),
    (W, "- id: copy\n", "- { id: a, each: { items: [], as: a, max: 1, steps: [{ id: b, repeat: { until: true, max: 1, steps: [{ id: c, each: { items: [], max: 1, steps: [{ id: d, set: {} }] } }] } }] } }\n        - id: copy\n", "id: a,", "nested only 3 deep"),
    (W, "follow_up.output.last.answer", "answer", "feedback", "read `steps.follow_up.output.items`"),
    (W, "last.answer", "last.anser", "anser", "Did you mean `answer`?"),
    (W, "message.text", "message.txt", "message.txt", "Did you mean `text`?"),
    (W, "steps.answer.status", "steps.answer.state", "until", "Did you mean `status`?"),
    (W, "to: high", "to: critical", "critical", "the risk `critical`, above the package's highest, `high`"),
    (W, "action: webhook.post", "action: webhook.post\n    risk: critical", "critical", "Raise `risk.highest`"),
    (W, "payload.body.refund,", "payload.bdy.refund,", "bdy", "Did you mean `body`?"),
    (W, "input.?phone", "payload.body", "{{ payload.body }}", "there is no variable `payload`"),
    (W, "        because: The refund is large.\n", "", "large_refund", "`because` is missing"),
    (W, "- ${{ steps.classify.output.quote }}", "- 7", "- 7", "expected text"),
    (W, "?watched", "?wached", "wached", "Did you mean `watched`?"),
    (W, "type: customer", "type: costumer", "costumer", "Did you mean `customer`?"),
    (W, "type: customer", "type: ${{ input.name }}", "type: ${{", "cannot be computed"),
    (W, "feedback:", "fedback:", "fedback", "Did you mean `feedback`?"),
    (W, "feedback:", "watched: maybe\n        feedback:", "maybe", "`watched` is not of type"),
    (W, "end: ignored", "tool: records.find\n    with: { type: customer, field: feedback, equals: a }", "equals", "no indexed field `feedback`"),
    (R, "\"boolean\"", "\"array\"", "watched", "`watched` cannot be indexed"),
    (M, "type: customer", "type: client", "client", "there is no record type `client`"),
    (M, "record.?comment", "input.comment", "input", "a migration cannot use `input`"),
    ("records/migrations/0003_late.yaml", "", "type: customer", "type", "begin this one's name with `0002_`"),
    ("records/order.json", "", "{}", "{}", "would not be read"),
    (S, "\"lower\"", "\"lowr\"", "lowr", "Did you mean `lower`?"),
    (S, "\"lower\"", "\"fewer\"", "fewer", "`fewer` is no direction for `large_refund`"),
    (S, "\"id\": { \"type\"", "\"id\": { \"x-control\": \"none\", \"type\"", "x-control", "would not apply here"),
    (W, "end: ignored", "end: ignored\n    set: {}", "id: spam", "exactly one kind"),
    (W, "end: ignored", "end: ignored\n    risk: low", "risk", "`risk` has no meaning for `end` steps"),
    (S, "\"2.50\"", "\"2.5\"", "\"fee\"", "the default is outside its bounds: `fee`"),
    (S, ", \"default\": \"2.50\"", "", "\"fee\"", "the setting `fee` has no default"),
    (S, "\"minItems\": 2,", "\"minItems\": 2,,", "minItems", "not valid JSON"),
    (S, "\"minItems\": 2,", "\"minItems\": 2, \"minItems\": 1,", "minItems", "Keep one of the two."),
    (SKILL, "pick its category", "pick {{ text }}", "Quote the words", "`text` is not a trusted input"),
    (SKILL, "in categories", "in inputs.categorys", "Quote the words", "Did you mean `categories`?"),
    (SKILL, "{% endfor %}", "", "Quote the words", "not valid Jinja"),
    (SKILL, "map(c, c.id)", "map(c, inputs.text)", "enum", "`text` is not a trusted input"),
    (SKILL, "field: quote", "field: qoute", "qoute", "Did you mean `quote`?"),
    (SKILL, "source: text", "source: txt", "txt", "Did you mean `text`?"),
    (SKILL, "size(output.quote)", "size(output.quot)", "expr", "`output` has no field `quot`"),
    (SKILL, "- quote:", "- quotes:", "quotes:", "there is no check `quotes`"),
    (SKILL, "tokens: 200", "tokens: 0", "tokens", "not a number of tokens"),
    ("templates/reply.txt", "{% endif %}", "{% endfor %}", "endfor", "not valid Jinja"),
    (P, "", "\n\nforbid(principal, action, resource) when { resource.amont > 5 };", "amont", "did you mean `amount`?"),
    (P, "", "\nforbid(principal, action resource);", "forbid", "unexpected token"),
    (P, "", "\n\npermit(principal, action, resource);", "permit", "can only narrow"),
    (P, "", "\nforbid(principal == ?principal, action, resource);", "forbid", "would never apply"),
    ("policy.cedar", "", "forbid(principal, action, resource);", "forbid", "would not apply"),
    (".shared/sort/skill.yaml", "", "name: mine", "name", "reserved"),
];

#[test]
fn each_mistake_gets_one_error_on_its_line_with_advice() {
    let (env, mut wrong) = (environment(), Vec::new());
    for (file, old, new, on_line, wording) in MISTAKES {
        let files = edited(&[(file, old, new)]);
        let line = 1 + files[*file].lines().position(|line| line.contains(on_line)).unwrap();
        let found = load(files, &env).err().unwrap_or_default();
        let text = found.to_string();
        if found.0.len() != 1 || !text.starts_with(&format!("{file}:{line}:")) || !text.contains(wording) {
            wrong.push(format!("{new:?} should give {wording:?} in line {line}, but gave:\n{text}"));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n\n"));
}

#[test]
fn errors_in_all_files_are_reported_together() {
    let files = edited(&[
        (C, "  injection_scan: \"1\"\n", ""),
        (W, "to: high", "to: critical"),
        (W, "input.?phone", "input.fone"),
        (S, "\"minItems\": 2", "\"minItems\": 4"),
    ]);
    let expected = "\
settings.schema.json:14:7: error: the default is outside its bounds: `categories` has less than 4 items
  Change the default, or the bounds.
workflow.yaml:4:11: error: `injection_scan` is not pinned
  Add `injection_scan: \"1\"` to `blocks:` in character.yaml.
workflow.yaml:51:16: error: `input` has no field `fone`
  Did you mean `phone`?
workflow.yaml:77:13: error: this action has the risk `critical`, above the package's highest, `high`
  Raise `risk.highest` in character.yaml, or use another operation.";
    assert_eq!(load(files, &environment()).unwrap_err().to_string(), expected);
}

#[test]
fn an_operation_above_the_declared_risk_is_refused() {
    let errors = load(edited(&[(C, "highest: high", "highest: low")]), &environment()).unwrap_err();
    let expected = "\
workflow.yaml:45:13: error: this action has the risk `medium`, above the package's highest, `low`
  Raise `risk.highest` in character.yaml, or use another operation.";
    assert!(errors.to_string().starts_with(expected), "{errors}");
}

#[test]
fn model_output_cannot_reach_a_trusted_input_by_way_of_other_steps() {
    let steps = "steps:
  - { id: hop, depends_on: [draft], tool: injection_scan.scan, with: { text: '${{ steps.draft.output.team }}' } }
  - id: again
    depends_on: [hop]
    model: ./skills/triage
    with: { text: a, categories: '${{ [steps.hop.output] }}' }";
    let errors = load(edited(&[(W, "steps:", steps)]), &environment()).unwrap_err();
    assert!(errors.to_string().contains("can come from the model in `classify`"), "{errors}");
}

#[test]
fn what_has_no_bearing_on_safety_is_a_warning() {
    let package = loaded(edited(&[
        (C, "blocks:", "channels: [telegram]\nblocks:"),
        (W, "action: webhook.post", "action: webhook.post\n    risk: low"),
        ("settings.json", "", "{}"),
    ]));
    let files: Vec<_> =
        package.warnings.iter().map(|warning| (warning.file.as_str(), warning.severity)).collect();
    assert_eq!(files, [C, "settings.json", W].map(|file| (file, Severity::Warning)));
}

#[test]
fn a_package_with_any_line_missing_or_cut_short_loads_or_says_why() {
    let (env, whole) = (environment(), example());
    for (file, text) in &whole {
        let lines: Vec<_> = text.lines().collect();
        let without = (0..lines.len()).map(|at| [&lines[..at], &lines[at + 1..]].concat().join("\n"));
        let cut = (0..lines.len()).step_by(3).map(|at| lines[..at].join("\n"));
        for text in without.chain(cut) {
            let mut files = whole.clone();
            files.insert(file.clone(), text.clone());
            if let Err(errors) = load(files, &env) {
                assert!(errors.iter().any(|error| error.severity == Severity::Error), "{text}");
            }
        }
    }
    assert_eq!(load(Default::default(), &env).unwrap_err().0.len(), 2);
}
