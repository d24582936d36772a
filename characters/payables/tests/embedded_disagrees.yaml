# The page wins over embedded data, and a person is told.
records:
  supplier:
    S-17: { name: Fenwick Paper Ltd, accounts: [GB82WEST12345698765432] }
steps:
  - open: { input: {}, files: [files/disagrees.pdf] }
  - expect:
      actions: {}
      tasks: { doubts.0.correct: { shown: { doubts: { $contains: { $contains: 1900.00 is not on the page } } } } }
  - complete: { step: correct, values: { decision: book } }
  - expect: { actions: { register: { payload: { values: { total: "1200.00" } } } } }
