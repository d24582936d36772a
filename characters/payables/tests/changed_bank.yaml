# The model leaves the new account out, and it is found all the same.
records:
  supplier:
    S-17: { name: Fenwick Paper Ltd, accounts: [GB82WEST12345698765432] }
steps:
  - model:
      step: extract
      reply: { kind: invoice, supplier: Fenwick Paper Ltd, number: A-2041, date: 13 March 2027,
               currency: GBP, net: "1,000.00", tax: "200.00", total: "1,200.00" }
  - open: { input: {}, files: [files/other-bank.txt] }
  - expect: { actions: { save_supplier: { risk: critical } } }
  - approve: save_supplier
  - expect: { records: { supplier: { S-17: { accounts: [GB82WEST12345698765432] } } } }
  - { approve: save_supplier, by: second_approver }
  - expect:
      records: { supplier: { S-17: { accounts: [GB82WEST12345698765432, DE89370400440532013000] } } }
      actions: { register: { risk: critical } }
