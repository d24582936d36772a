# Someone who writes on a channel is asked there for what is missing, with no approval, and answered there.
steps:
  - model: { step: classify, reply: { category: waste, quote: bin was not emptied } }
  - model: { step: find, reply: {} }
  - receive: { from: kim, name: Kim, text: Our bin was not emptied today. }
  - expect:
      status: waiting
      sent: [{ operation: chat.send_template, payload: { to: kim, text: { $contains: [Where exactly, AI helps] } } }]
  - receive: { from: kim, text: 4 Larch Close }
  - approve: answer
  - expect:
      tasks: { work: { shown: { place_or_number: 4 Larch Close } } }
      sent: [{ operation: chat.send_template }, { payload: { text: { $contains: waste and recycling team } } }]
  - receive: { from: kim, text: Thanks! }
  - expect: { cases: 1, tasks: { $count: 1 } }
  - receive: { from: kim, text: The lorry has driven past again. }
  - expect: { cases: 1, tasks: { $count: 2 } }
