# The same findings rank alike. New weights need no model, and new criteria screen everyone again.
# Both follow the approval by themselves, as does a correction of the findings.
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
  - open: { input: { request: rank_again, vacancy: depot } }
  - expect:
      outcome: completed
      screens:
        ranking:
          rows:
            - { Candidate: Noa Stein, Group: Needs a person }
            - { Candidate: Kim Lee, Score: "75.00", Group: Reaches the cut-off }
            - { Candidate: Max Roth, Score: "25.00", Group: Below the cut-off }
  - open: { input: { request: rank_again, vacancy: depot } }
  - expect:
      outcome: completed
      screens:
        ranking:
          rows:
            - { Candidate: Noa Stein, Group: Needs a person }
            - { Candidate: Kim Lee, Score: "75.00", Group: Reaches the cut-off }
            - { Candidate: Max Roth, Score: "25.00", Group: Below the cut-off }
  - record:
      type: vacancy
      key: depot
      values:
        criteria: [{ id: budget, title: Has managed a budget, weight: 4 }, { id: team, title: Has led a team, weight: 1 }]
  - expect: { status: waiting }
  - approve: put
  - expect:
      model: { screen: { calls: 0 } }
      screens: { ranking: { rows: [{ Candidate: Noa Stein }, { Candidate: Max Roth, Score: "80.00" }, { Score: "20.00" }] } }
  - record: { type: vacancy, key: depot, values: { criteria: [{ id: team, title: Has led a large team, weight: 1 }] } }
  - model: { step: screen, reply: { findings: [{ criterion: team, verdict: unknown }] } }
  - approve: put
  - expect:
      model: { screen: { calls: 2 } }
      screens: { ranking: { figures: { Need a person: "3" } } }
  - record: { type: candidate, key: max, values: { findings: [{ criterion: team, verdict: met, quote: Ran }] } }
  - expect: { actions: { put: { state: pending, risk: high } }, records: { candidate: { max: { findings: [{ verdict: unknown }] } } } }
  - approve: put
  - expect: { model: { screen: { calls: 2 } }, records: { candidate: { max: { score: "100.00" } } } }
