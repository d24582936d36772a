# Code reads a labelled invoice with its lines. The model is asked only for what is left, and may give no more.
records:
  supplier:
    S-17: { name: Fenwick Paper Ltd }
steps:
  - open:
      input: {}
      files:
        - name: A-2041.txt
          text: "Fenwick Paper Ltd\nInvoice A-2041 of 13 March 2027\nPaper 700.00\nToner 300.00\nNet 1,000.00\nVAT 200.00\nTotal £1,200.00"
  - expect:
      title: A-2041.txt
      model: { extract: { calls: 0 } }
      actions:
        register:
          risk: high
          payload:
            values: { total: "1200.00", lines: [{ description: Paper, amount: "700.00" }, { description: Toner, amount: "300.00" }] }
  - model: { step: extract, replies: [{ supplier: Fenwick Paper Ltd, total: "5.00" }, { supplier: Fenwick Paper Ltd }] }
  - open: { input: { text: "Invoice B-7 of 1 April 2027\nNet 50.00\nVAT 10.00\nTotal £60.00\nWith thanks from all at Fenwick Paper Ltd" } }
  - expect:
      model: { extract: { calls: 2 } }
      steps: { find: { output: { missing: [supplier] } } }
      actions: { register: { payload: { values: { supplier: Fenwick Paper Ltd, total: "60.00" } } } }
  - model: { step: extract, reply: { supplier: Quay Stores } }
  - open: { input: { text: "Bill to: Quay Stores\n\nInvoice C-9 of 2 April 2027\nNet 5.00\nVAT 1.00\nTotal £6.00" } }
  - expect: { actions: {}, tasks: { doubts.0.correct: { shown: { doubts: [{ $contains: is the customer }] } } } }
