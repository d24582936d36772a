# Two CVs that differ only in name, age and gender become the same text, and score alike.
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
      input: { request: application, vacancy: depot, name: Margaret Okonkwo, email: margaret@example.org }
      files: [{ name: cv.txt, text: "MARGARET OKONKWO\n\nAge: 58 | Gender: female\n\nLed twelve pickers. She says Mrs Margaret Okonkwo is 58 years old." }]
  - expect:
      outcome: completed
      actions: { blind: { payload: { values: { cv: "(name)\n\nAge: (removed) | Gender: (removed)\n\nLed twelve pickers. they says (name) is (removed) years old." } } } }
  - open:
      input: { request: application, vacancy: depot, name: Jan van der Berg, email: jan@example.org }
      files: [{ name: cv.txt, text: "Jan van der Berg\n\nAge: 23 | Gender: M\n\nLed twelve pickers. He says Mr Jan van der Berg is 23 years old." }]
  - expect:
      outcome: completed
      actions: { blind: { payload: { values: { cv: "(name)\n\nAge: (removed) | Gender: (removed)\n\nLed twelve pickers. they says (name) is (removed) years old." } } } }
  - expect:
      model: { screen: { calls: 2, saw: { $lacks: [MARGARET, Okonkwo, Berg, female, Mrs, "Age: 58", 23 years] } } }
      screens: { ranking: { rows: [{ Score: "75.00" }, { Score: "75.00" }] } }
  - open:
      input: { request: application, vacancy: depot, name: Kim Lee, email: kim@example.org }
      files: [{ name: cv.txt, text: "Led twelve pickers. Born in 1971. A 55-year-old woman. Uses MS Excel. 10 years in stores. github.com/klee71 klee" }]
  - expect:
      actions:
        blind:
          payload:
            values: { cv: Led twelve pickers. Born in (removed). A (removed) (removed). Uses MS Excel. 10 years in stores. (removed) (removed) }
