# Nothing is searched before the plan is accepted, and nothing is sent before its approval. A gap is named.
people: { keeper: [researcher-staff, researcher-approvers] }
steps:
  - record: { type: document, key: pool, values: { title: Pool report, text: "The pool had 41,200 visitors in 2025.\n\nHeating the pool cost £86,000." } }
    by: keeper
  - model:
      step: plan
      reply:
        points:
          - { question: "What did heating the pool cost?", searches: [heating cost] }
          - { question: "When is the roof due for repair?", searches: [roof] }
  - model: { step: write, reply: { claims: [{ point: 1, paragraph: 1, quote: "Heating the pool cost £86,000", text: "Heating cost £86,000." }] } }
  - open: { input: { request: question, question: "What did heating the pool cost, and when is its roof due for repair?", send_to: kim@example.org } }
  - expect: { tasks: { accept: { kind: form } }, steps: { search: { status: null } } }
  - complete: { step: accept, values: { decision: the_library } }
  - expect:
      sent: []
      model: { write: { saw: { $lacks: visitors } } }
      steps: { cited: { output: { ok: true } }, figures: { output: { ok: true } } }
      actions: { send: { risk: high } }
      screens: { questions: { rows: [{ Result: Partly answered, Claims: 1 }] }, briefs: { items: 1 } }
  - approve: send
  - expect:
      outcome: partly_answered
      sent:
        - payload:
            body: { $contains: ["Heating cost £86,000. (Pool report, paragraph 2)", "repair?\nThe sources that were searched have no answer"] }
            attachments: { $count: 1 }
