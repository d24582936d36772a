# A total above the cut-off is critical, and so is any in a currency without one.
settings: { cut_offs: [{ currency: GBP, amount: "1199.99" }] }
records:
  supplier:
    S-17: { name: Fenwick Paper Ltd, accounts: [GB82WEST12345698765432] }
steps:
  - open: { input: {}, files: [files/agrees.pdf] }
  - expect: { actions: { register: { risk: critical } } }
  - settings: { cut_offs: [{ currency: EUR, amount: "5000.00" }] }
  - open: { input: {}, files: [files/credit-note.txt] }
  - expect: { actions: { register: null } }
  - complete: { step: query, values: { decision: book, why: It cancels the invoice. } }
  - expect: { actions: { register: { risk: critical, payload: { values: { total: "-1200.00", tax: "-200.00" } } } } }
