# For completion in editors. Unknown keys pass here: `countersign check` is the judge.
character:
  type: object
  required: [slug, name, version, description, risk, groups, input]
  properties:
    slug: { type: string, description: Names the character in addresses and commands. }
    name: { type: string, description: As people see it. }
    version: { type: string, examples: [1.0.0] }
    description: { type: string }
    title: { type: string, description: "Names a case, from `input`." }
    deadline: &duration { type: string, description: "A duration, which may be computed.", examples: [90s, 15m, 4h, 3d] }
    blocks: { type: object, description: "Each block and shared skill in use, with its version." }
    risk:
      type: object
      required: [highest, autonomy]
      properties:
        highest: { description: No action may be riskier., enum: &risks [read, low, medium, high, critical] }
        autonomy: { description: The most that an admin may grant., enum: [paired, solo, autopilot] }
    groups:
      type: object
      required: [staff, approvers]
      properties:
        staff: { type: string, description: Opens cases and does tasks. }
        approvers: { type: string, description: Decides actions. }
    privacy:
      type: object
      properties:
        retention_days: { type: integer, minimum: 0, description: "The default time after which a closed case is erased. 0 keeps it." }
        local_models_only: { type: boolean, description: No case goes to a model that is not marked local. }
    input: { type: object, description: The JSON Schema of what a case is opened with. }

workflow:
  type: object
  required: [steps]
  properties:
    steps: &steps { type: array, items: { $ref: "#/$defs/step" } }
  $defs:
    step:
      type: object
      required: [id]
      properties:
        id: { type: string, description: Unique in the workflow. }
        title: { type: string }
        depends_on: { type: array, items: { type: string }, description: The steps that must end first. }
        when: { description: "If this is false, the step is skipped." }
        trigger_rule: { enum: [all_success, one_success, none_failed_min_one_success, all_done] }
        set: { type: object, description: Computes these values. }
        tool: { type: string, description: "Calls an operation that only reads: BLOCK.OPERATION." }
        model: { type: string, description: "Runs a skill: ./skills/NAME, or a shared one's name." }
        action: { type: string, description: "Proposes an operation for approval: BLOCK.OPERATION." }
        task:
          description: Shows `with` to a person, who fills in a form.
          properties: { form: { type: object, description: A JSON Schema. } }
        wait:
          properties:
            for: *duration
            until: { description: An RFC 3339 time. }
            reply: { type: boolean, description: Waits for the requester's next message. }
            timeout: *duration
        each:
          description: Runs steps for every item, side by side.
          required: [items, max, steps]
          properties: { items: {}, as: { type: string }, max: { type: integer }, steps: *steps }
        repeat:
          description: Runs steps in rounds.
          required: [until, max, steps]
          properties: { until: {}, max: { type: integer }, steps: *steps }
        end: { type: string, description: Closes the case with this outcome. }
        with: { description: What the step is given. }
        timeout: *duration
        risk:
          description: Raises an action's risk.
          anyOf:
            - enum: *risks
            - type: array
              items:
                required: [when, to, because]
                properties: { when: {}, to: { enum: *risks }, because: { type: string } }
        review:
          description: Lets an approver tick this action in a list.
          properties: { subject: {}, reason: {}, evidence: {} }

skill:
  type: object
  required: [name, version, description, prompt, output]
  properties:
    name: { type: string }
    version: { type: string }
    description: { type: string }
    inputs:
      type: object
      additionalProperties:
        description: A JSON Schema, whose type may also be `document`.
        properties:
          trusted: { type: boolean, description: "Lets it shape the prompt, the output and the examples." }
    prompt: { type: string, description: "Jinja, over the trusted inputs." }
    output: { type: object, description: The JSON Schema of the answer. }
    examples: { description: "A list of `inputs` and `output`, which may be computed." }
    checks:
      type: array
      items: &check
        properties:
          quote:
            description: The field's words stand in the source.
            properties: { field: { type: string }, source: { type: string }, paragraph: { type: string } }
          paragraph:
            description: The field is the number of a paragraph of the source.
            properties: { field: { type: string }, source: { type: string } }
          numbers:
            description: Each number, amount and date of the field is in the source.
            properties: { field: { type: string }, source: { type: string }, quote: {}, paragraph: {} }
          process:
            description: The field is a process map that leads from its start to an end.
            properties: { field: { type: string } }
          invariant:
            description: A condition over `inputs` and `output`.
            properties: { expr: {}, message: { type: string } }
    max_output_tokens: { type: integer, default: 512 }
    guide_tokens: { type: integer, default: 600 }
    lesson_tokens: { type: integer, default: 2000 }
    corpus: &corpus { type: array, description: The texts of corpus/ that enter the prompt. }
    mask: { description: Keeps personal data from local models too., examples: [always] }
    split:
      description: Reads a long input in parts.
      properties:
        input: { type: string }
        merge: { additionalProperties: { examples: [concat, union, any, all, same] } }
    pass_mark: { type: integer, description: The percentage of its evals that a model must get right. }

guide:
  type: object
  properties:
    skills: { type: array, description: The skills that it applies to. }
    corpus: *corpus
    rules:
      type: array
      items:
        required: [id, kind, rule]
        properties:
          id: { type: string }
          kind: { enum: [iron, golden], description: "A broken iron rule fails the answer. A golden one warns." }
          rule: { type: string, description: What the model is told. }
          check: *check
          why: { type: string, description: A file in corpus/. }

migration:
  type: object
  required: [type]
  properties:
    type: { type: string, description: The record type. }
    set: { type: object, description: "New values, computed from `record`." }
    remove: { type: array, items: { type: string } }

screens:
  type: object
  required: [screens]
  properties:
    screens:
      type: array
      items:
        required: [id, title, parts]
        properties:
          id: { type: string }
          title: { type: string }
          description: { type: string }
          cases: { enum: [open, all] }
          records: { type: string, description: A record type. }
          where: { description: Which items it shows. }
          filter: &field
            required: [label, value]
            properties: { label: { type: string }, value: {}, as: { examples: [text, number, time, tag, status] } }
          sort: { properties: { by: {}, order: { enum: [ascending, descending] } } }
          parts:
            type: array
            items:
              required: [kind]
              properties:
                kind: { examples: [table, board, stats, chart, form, summary, timeline, document, diff, graph] }
                title: { type: string }
                columns: { type: array, items: *field }
                fields: { type: array, items: *field }
                stats: { type: array, items: { properties: { label: { type: string }, where: {}, sum: {} } } }
                group: { description: An item's lane or bar. }
                lanes: { description: A board's lanes. }
                sum: { description: What a chart adds up. }
                events: { description: A timeline's entries. }
                text: { description: A document's text. }
                highlights: { description: The quotes to mark in it. }
                before: { description: A diff's old text. }
                after: { description: A diff's new text. }
                nodes: { description: "A graph's, each with `id` and `label`, and optionally `kind` and `lane`." }
                edges: { description: "A graph's, each with `from` and `to`, and optionally `label`." }

scenario:
  type: object
  required: [steps]
  properties:
    settings: { type: object }
    oversight: { type: object }
    people: { type: object, description: Groups by name. }
    records: { type: object, description: Values by type and key. }
    steps:
      type: array
      items:
        properties:
          model: { properties: { step: {}, when: {}, reply: {}, replies: { type: array }, down: { type: boolean } } }
          service: { properties: { operation: {}, when: {}, reply: {}, fails: { enum: [busy, refused, unknown] } } }
          open: { properties: { input: { type: object }, files: { type: array } } }
          receive: { properties: { text: {}, from: {}, name: {}, files: { type: array } } }
          message: { type: string }
          case: { type: integer }
          approve: { type: string }
          reject: { type: string }
          request_changes: { type: string }
          edit: { properties: { step: {}, payload: { type: object } } }
          complete: { properties: { step: {}, values: {} } }
          resolve:
            properties:
              step: {}
              with: { examples: [release, by_hand, retry, happened, send_again, review, dismiss, give_up] }
          record: { properties: { type: {}, key: {}, values: {} } }
          settings: { type: object }
          pass: *duration
          cancel: { type: string }
          reopen: {}
          expect:
            properties:
              status: { examples: [running, waiting, needs_person, done, cancelled] }
              outcome: {}
              title: {}
              input: {}
              steps: {}
              actions: {}
              tasks: {}
              sent: {}
              reads: {}
              model: {}
              records: {}
              screens: {}
              cases: {}
          by: { type: string, examples: [staff, approver, second_approver] }
          comment: { type: string }
          reviewed: { type: boolean }
          refused: { type: string, description: Words of the refusal that the step must meet. }
