# A slip in the shortlist declines nobody.
records:
  vacancy:
    depot:
      title: Depot manager
      criteria:
        - { id: team, title: Has led a team, weight: 3 }
        - { id: budget, title: Has managed a budget, weight: 1 }
  candidate:
    kim:
      name: Kim Lee
      email: kim@example.org
      vacancy: depot
      stage: applied
      cv: "Led twelve pickers."
      screened_for: "budget: Has managed a budget\nteam: Has led a team"
      findings: [{ criterion: team, verdict: met, quote: Led twelve pickers }, { criterion: budget, verdict: unknown }]
      score: ""
      why: ""
    max:
      name: Max Roth
      email: max@example.org
      vacancy: depot
      stage: applied
      cv: "Ran the fuel budget."
      screened_for: "budget: Has managed a budget\nteam: Has led a team"
      findings: [{ criterion: team, verdict: unknown }, { criterion: budget, verdict: met, quote: Ran the fuel budget }]
      score: ""
      why: ""
    noa:
      name: Noa Stein
      email: noa@example.org
      vacancy: depot
      stage: applied
      cv: ""
      screened_for: "budget: Has managed a budget\nteam: Has led a team"
      findings: []
      score: ""
      why: ""
steps:
  - open: { input: { request: close_shortlist, vacancy: depot } }
  - complete:
      step: shortlist
      values: { invite: [{ reference: kin, starts_at: "2030-03-01T10:00:00Z", ends_at: "2030-03-01T11:00:00Z" }] }
  - expect:
      tasks: { mistyped: { shown: { unknown_references: [kin] } } }
      steps: { letters: { status: skipped }, close: { status: skipped } }
