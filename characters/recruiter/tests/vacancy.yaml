# No CV is screened before the rubric is approved. An existing description is kept as written.
steps:
  - model:
      step: draft
      reply:
        title: Depot manager
        description: Run our depot.
        criteria: [{ id: team, title: Has led a team, quote: must have led a team, weight: 3, must_have: true }]
  - open: { input: { request: existing_description, vacancy: depot, text: Our depot manager must have led a team. } }
  - expect: { actions: { publish: { state: pending, risk: high } } }
  - open:
      input: { request: application, vacancy: depot, name: Kim Lee, email: kim@example.org, text: Led twelve pickers. }
  - expect: { tasks: { asking.0.which: { kind: form } } }
  - case: 1
  - approve: publish
  - expect:
      outcome: completed
      records: { vacancy: { depot: { description: Our depot manager must have led a team., criteria: [{ id: team }] } } }
  - case: 2
  - model: { step: screen, reply: { findings: [{ criterion: team, verdict: met, quote: Led twelve pickers }] } }
  - complete: { step: which, values: { vacancy: depot } }
  - expect: { outcome: completed, screens: { ranking: { rows: [{ Candidate: Kim Lee, Score: "100.00" }] } } }
