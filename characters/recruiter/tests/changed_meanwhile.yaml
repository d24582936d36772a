# A CV that waits for a person is not queued twice by new weights, and is scored under them.
records:
  vacancy:
    depot:
      title: Depot manager
      criteria:
        - { id: team, title: Has led a team, weight: 3 }
        - { id: budget, title: Has managed a budget, weight: 1 }
steps:
  - model: { step: screen, down: true }
  - open:
      input: { vacancy: depot, name: Kim Lee, email: kim@example.org, text: Led twelve pickers. }
  - record:
      type: vacancy
      key: depot
      values: { criteria: [{ id: team, title: Has led a team, weight: 1 }, { id: budget, title: Has managed a budget, weight: 1 }] }
  - approve: put
  - case: 3
  - expect: { title: "Rank again: depot", outcome: completed }
  - case: 1
  - complete: { step: screen, values: { findings: [{ criterion: team, verdict: met, quote: Led twelve pickers }, { criterion: budget, verdict: unknown }] } }
  - expect: { outcome: completed, screens: { ranking: { rows: [{ Score: "50.00" }] } } }
