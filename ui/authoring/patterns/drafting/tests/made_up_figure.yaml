steps:
  - model: { step: draft, reply: { body: We will refund 400 euros. } }
  - open: { input: { to: kim@example.org, subject: Your refund, notes: We refund 40 euros. } }
  - expect: { tasks: { draft: { kind: abstained } }, actions: {} }
