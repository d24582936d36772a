# Someone who writes on a channel is answered there.
steps:
  - model: { step: classify, reply: { category: waste, quote: bin was not emptied } }
  - receive: { from: kim, name: Kim, text: Our bin was not emptied today. }
  - approve: answer
  - expect:
      outcome: completed
      steps: { reply: { status: skipped } }
      sent: [{ payload: { to: kim, text: { $contains: [waste and recycling team, AI helps] } } }]
  - receive: { from: kim, text: Thanks! }
  - expect: { cases: 1 }
