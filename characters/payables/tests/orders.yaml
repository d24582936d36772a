# An invoice for more than its order goes to a person. So does the choice among several files.
settings: { orders: required }
records:
  supplier:
    S-17: { name: Fenwick Paper Ltd, accounts: [GB82WEST12345698765432] }
  order:
    PO-7: { supplier: S-17, total: "1100.00", currency: GBP }
steps:
  - open: { input: {}, files: [files/credit-note.txt, files/with-order.txt] }
  - complete: { step: choose, values: { file: 2 } }
  - expect: { tasks: { query: { shown: { findings: [{ $contains: does not fit its order }] } } } }
  - complete: { step: query, values: { decision: decline, why: Too much. } }
  - expect: { outcome: declined }
  - open: { input: {} }
  - expect: { outcome: no_invoice }
