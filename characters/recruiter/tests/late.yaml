# A person decides on a late application.
records:
  vacancy:
    depot:
      title: Depot manager
      criteria:
        - { id: team, title: Has led a team, weight: 3 }
        - { id: budget, title: Has managed a budget, weight: 1 }
      closed: true
steps:
  - model:
      step: screen
      reply: { findings: [{ criterion: team, verdict: met, quote: Led twelve pickers }, { criterion: budget, verdict: unknown }] }
  - open:
      input: { request: application, vacancy: depot, name: Kim Lee, email: kim@example.org, text: Led twelve pickers. }
  - complete: { step: late, values: { decision: too_late } }
  - expect: { actions: { too_late: { state: pending, risk: high } }, sent: [] }
  - approve: too_late
  - open:
      input: { request: application, vacancy: depot, name: Max Roth, email: max@example.org, text: Led twelve pickers. }
  - complete: { step: late, values: { decision: consider_it } }
  - expect: { outcome: completed, screens: { ranking: { rows: [{ Candidate: Max Roth }] } } }
  - open:
      input: { vacancy: depot, name: Noa Stein, email: noa@example.org, text: Led twelve pickers. }
  - complete: { step: late, values: { decision: too_late } }
  - { reject: too_late, comment: It was sent in time. }
  - expect: { screens: { ranking: { rows: [{ Score: "75.00" }, { Score: "75.00" }] } } }
