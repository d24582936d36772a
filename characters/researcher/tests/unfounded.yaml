# A wrong figure and a made-up quote reach no brief, from a model or from a person.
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
  - model:
      step: write
      reply: { claims: [{ point: 1, paragraph: 1, quote: "Heating the pool cost £86,000", text: "Heating cost £68,000." }] }
  - open: { input: { request: question, question: "What did heating the pool cost, and when is its roof due for repair?" } }
  - complete: { step: accept, values: { decision: the_library } }
  - expect: { tasks: { write: { kind: abstained, reason: { $contains: has a figure } } }, model: { write: { calls: 2 } } }
  - complete: { step: write, values: { claims: [{ point: 2, paragraph: 1, quote: The roof is sound, text: It is not due. }] } }
    refused: is not found
  - complete: { step: write, values: { claims: [{ point: 1, paragraph: 1, quote: "Heating the pool cost £86,000", text: "Heating cost £86,000." }] } }
  - expect: { outcome: partly_answered }
