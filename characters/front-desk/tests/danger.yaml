# A listed word reaches a person with the model down. The model and the sender's answer are a second net.
steps:
  - model: { step: classify, down: true }
  - receive: { from: kim, name: Kim, text: "There is a SMELL  of gas, in the library." }
  - expect:
      tasks: { danger: { kind: form } }
      actions: { alert: { state: confirmed } }
      sent: [{ payload: { to: kim, text: { $contains: call 112 now } } }]
      screens: { board: { lanes: { Urgent: 1 } } }
  - complete: { step: classify, values: { category: other, quote: the library } }
  - expect: { actions: { answer: null, due: null } }
  - complete: { step: danger, values: { finding: called_the_emergency_services } }
  - expect: { actions: { answer: { state: pending } } }

  - model: { step: classify, reply: { category: danger, quote: is about to fall } }
  - open: { input: { name: Max, email: max@example.org, text: The old wall is about to fall. } }
  - expect:
      tasks: { danger: null, danger_later: { kind: form } }
      actions: { tell: { state: confirmed }, due: { payload: { within: 1h } }, reply: null }

  - model: { step: classify, reply: { category: roads, quote: lamp is broken } }
  - model: { step: find, reply: {} }
  - receive: { from: noa, name: Noa, text: The lamp is broken. }
  - receive: { from: noa, text: "Quay Street, and now it is on fire" }
  - expect: { tasks: { danger_later: { kind: form } }, screens: { board: { lanes: { Urgent: 2 } } } }
