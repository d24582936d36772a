# Evidence that is not in the CV earns nothing, and a person screens it.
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
      input: { request: application, vacancy: depot, name: Kim Lee, email: kim@example.org, text: I packed parcels. }
  - expect:
      model: { screen: { calls: 2 } }
      status: needs_person
      screens: { ranking: { rows: [{ Group: Needs a person }] } }
