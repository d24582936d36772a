# Mail that may have left is not sent again.
steps:
  - model: { step: classify, reply: { category: other, quote: the library } }
  - service: { operation: mail.send, fails: unknown }
  - open: { input: { name: Kim, email: kim@example.org, text: When does the library open? } }
  - approve: reply
  - pass: 1h
  - expect:
      tasks: { reply: { kind: outcome_unknown } }
      sent: { $count: 1 }
  - resolve: { step: reply, with: happened }
  - expect: { tasks: { work: { kind: form } }, sent: { $count: 1 } }
