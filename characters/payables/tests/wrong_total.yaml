# The subtotal is on the page and adds up, and still does not pass for the total.
records:
  supplier:
    S-17: { name: Fenwick Paper Ltd, accounts: [GB82WEST12345698765432] }
steps:
  - model: { step: extract, reply: { net: "1,000.00", tax: "0", total: "1,000.00" } }
  - open: { input: {}, files: [files/unlabelled.txt] }
  - expect:
      actions: {}
      screens: { invoices: { items: 1, left_out: 0 }, compare: { items: 0, left_out: 0 } }
  - complete: { step: correct, values: { decision: book, total: "1200.00", tax: "5000.00" } }
  - expect: { status: needs_person, actions: {} }
  - complete: { step: correct, values: { decision: book, total: "1200.00", tax: "200.00" } }
  - expect:
      actions: { register: { risk: high, payload: { values: { net: "1000.00", total: "1200.00", payable: "1200.00" } } } }
  - open: { input: {}, files: [files/unlabelled.txt] }
  - complete: { step: correct, values: { decision: decline } }
  - expect: { outcome: declined, actions: {} }
