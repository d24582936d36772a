steps:
  - model: { step: sort, reply: { team: billing, quote: a wrong invoice } }
  - open: { input: { name: Kim Lee, text: The app will not start. } }
  - expect: { tasks: { sort: { kind: abstained } }, actions: {} }
  - complete: { step: sort, values: { team: support, quote: will not start } }
  - expect: { actions: { forward: { payload: { to: support@example.org } } } }
