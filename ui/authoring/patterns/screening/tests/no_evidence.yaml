# Finding nothing declines nobody.
steps:
  - model: { step: assess, reply: { findings: [] } }
  - open:
      input: { name: Kim Lee, email: kim@example.org }
      files: [{ name: application.txt, text: I would like to apply. }]
  - pass: 30d
  - expect: { tasks: { decide: { kind: form } }, actions: {} }
