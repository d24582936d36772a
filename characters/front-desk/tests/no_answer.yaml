# A question by mail waits for approval. With no answer, the request still reaches its team.
steps:
  - model: { step: classify, reply: { category: council_tax, quote: bill is wrong } }
  - model: { step: find, reply: {} }
  - open: { input: { name: Kim, email: kim@example.org, text: My bill is wrong. } }
  - expect: { actions: { ask_by_mail: { state: pending, payload: { body: { $contains: account or ticket number } } } } }
  - approve: ask_by_mail
  - pass: 3d
  - expect: { actions: { reply: { payload: { body: { $contains: We still lack } } } } }
  - approve: reply
  - complete: { step: work, values: { result: nothing_to_do } }
  - expect: { outcome: completed }
  - open: { input: { name: Max, text: My bill is wrong too. } }
  - complete: { step: ask_in_person, values: { detail: "4471902" } }
  - expect: { steps: { known: { output: { detail: "4471902" } } }, tasks: { pass_on: { kind: form } } }
