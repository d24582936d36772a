# One case at a time closes a vacancy, so nobody is proposed two letters.
records:
  vacancy:
    depot: &vacancy
      title: Depot manager
      criteria: [{ id: team, title: Has led a team, weight: 1 }]
    yard: *vacancy
  candidate:
    kim:
      name: Kim Lee
      email: kim@example.org
      vacancy: depot
      stage: applied
      cv: "Led twelve pickers."
      screened_for: "team: Has led a team"
      findings: [{ criterion: team, verdict: met, quote: Led twelve pickers }]
      score: ""
      why: ""
steps:
  - open: { input: { request: close_shortlist, vacancy: depot } }
  - complete: { step: shortlist, values: {} }
  - open: { input: { request: close_shortlist, vacancy: depot } }
  - expect: { outcome: already_closing, tasks: {}, actions: { $count: 1 } }
  - open: { input: { request: close_shortlist, vacancy: yard } }
  - expect: { steps: { turn: { output: { mine: true } } } }

  # A case that is reopened has its turn back.
  - case: 1
  - cancel: Too early.
  - reopen:
  - expect: { actions: { letters.0.decline: { state: pending } } }
  - open: { input: { request: close_shortlist, vacancy: depot } }
  - expect: { outcome: already_closing }

  # Unless another has had it since.
  - case: 1
  - cancel: The wrong choice.
  - open: { input: { request: close_shortlist, vacancy: depot } }
  - complete: { step: shortlist, values: {} }
  - approve: decline
  - case: 1
  - { reopen: null, refused: has taken over }
  - expect: { sent: [{ payload: { to: kim@example.org } }] }
