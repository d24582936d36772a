# With no passage, the model is not asked. With passages that answer nothing, the brief says the same.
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
  - open: &case { input: { request: question, question: "What did heating the pool cost, and when is its roof due for repair?" } }
  - complete: { step: accept, values: { decision: the_library_and_my_cases, searches: [sauna] } }
  - expect: { outcome: no_answer, steps: { write: { status: skipped } } }
  - model: { step: write, reply: { claims: [] } }
  - open: *case
  - complete: { step: accept, values: { decision: the_library, searches: [visitor] } }
  - expect: { outcome: no_answer, model: { write: { calls: 1 } }, screens: { questions: { figures: { No answer: "2" } } } }
  - open: *case
  - complete: { step: accept, values: { decision: drop_the_question } }
  - expect: { outcome: dropped, sent: [] }
