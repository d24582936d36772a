# A person says which of two applications counts.
records:
  vacancy:
    depot:
      title: Depot manager
      criteria:
        - { id: team, title: Has led a team, weight: 3 }
        - { id: budget, title: Has managed a budget, weight: 1 }
steps:
  - model:
      step: screen
      reply: { findings: [{ criterion: team, verdict: met, quote: Led twelve pickers }, { criterion: budget, verdict: unknown }] }
  - open:
      input: { request: application, vacancy: depot, name: Kim Lee, email: kim@example.org, text: Led twelve pickers. }
  - open:
      input: { request: application, vacancy: depot, name: Kim Lee, email: KIM@example.org, text: Led twelve pickers. }
  - complete: { step: duplicate, values: { keep: the_earlier_one } }
  - expect: { outcome: duplicate, model: { screen: { calls: 1 } } }
  - open:
      input: { request: application, vacancy: depot, name: Kim Lee-Roth, email: kim@example.org, text: Led twelve pickers. }
  - complete: { step: duplicate, values: { keep: this_one } }
  - expect: { outcome: completed, screens: { ranking: { rows: [{ Candidate: Kim Lee-Roth, Score: "75.00" }] } } }
