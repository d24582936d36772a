# A mail names the vacancy in its subject, and a CV its author. A person supplies what is not there.
records:
  vacancy:
    depot:
      title: Depot manager
      criteria:
        - { id: team, title: Has led a team, weight: 3 }
        - { id: budget, title: Has managed a budget, weight: 1 }
steps:
  - model: { step: screen, reply: { findings: [{ criterion: team, verdict: met, quote: Led twelve pickers }, { criterion: budget, verdict: unknown }] } }
  - open:
      input: { subject: "Application: Depot Manager" }
      files: [{ name: cv.txt, text: "Anna Kowalski\nanna@example.org\n\nLed twelve pickers." }]
  - expect: { outcome: completed, screens: { ranking: { rows: [{ Candidate: Anna Kowalski, Vacancy: depot, Score: "75.00" }] } } }
  - receive: { from: "555", text: My CV, files: [{ name: cv.txt, text: Led twelve pickers. }] }
  - pass: 30s
  - complete: { step: which, values: { vacancy: dept } }
  - complete: { step: which, values: { vacancy: depot } }
  - expect: { screens: { ranking: { figures: { Candidates: "2", Need a person: "1" } } } }
  - complete: { step: who, values: { name: Max Roth, email: max@example.org } }
  - expect:
      outcome: completed
      model: { screen: { calls: 2, saw: { $lacks: [Kowalski, anna@] } } }
