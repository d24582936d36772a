# A map with a dead end gets its one repair. If that fails too, a person's map meets the same check.
steps:
  - model: { step: brd, reply: { summary: Pay claims sooner., requirements: [{ text: Pay a claim within 10 days., priority: must, quote: must be paid within 10 days }], out_of_scope: [], open_questions: [] } }
  - model:
      step: map
      replies:
        - &broken
          process:
            nodes: &nodes
              - { id: a, kind: start, label: Claim made, lane: Clerk }
              - { id: b, kind: task, label: Check the claim, lane: Clerk, quote: checks each claim }
              - { id: c, kind: end, label: Paid, lane: Clerk }
            edges: [{ from: a, to: b }]
        - &sound { process: { nodes: *nodes, edges: [{ from: a, to: b }, { from: b, to: c }] } }
        - *broken
  - open: &case { input: { title: Claims, notes: The clerk checks each claim. Claims must be paid within 10 days. } }
  - expect: { model: { map: { calls: 2 } }, tasks: { rounds.0.review: { kind: form } } }
  - open: *case
  - expect: { tasks: { rounds.0.map: { kind: abstained, reason: { $contains: needs an edge that leaves it } } } }
  - complete: { step: map, values: *broken }
    refused: cannot be reached from the start
  - complete: { step: map, values: *sound }
  - expect: { tasks: { rounds.0.review: { kind: form } } }
