# A CV that cannot be read goes to a person, and to the top of the ranking.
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
      input: { request: application, vacancy: depot, name: Noa Stein, email: noa@example.org }
      files: [{ name: cv.pdf, text: "%PDF-1.7 damaged" }]
  - expect:
      status: needs_person
      screens: { ranking: { rows: [{ Candidate: Noa Stein, Group: Needs a person }, { Candidate: Kim Lee }] } }
  - resolve: { step: read, with: give_up }
  - complete: { step: type_in, values: { text: Led twelve pickers. } }
  - expect: { screens: { ranking: { rows: [{ Score: "75.00" }, { Score: "75.00" }] } } }
