# Factur-X data that the page bears out needs no model. A booked entry can be marked as paid.
records:
  supplier:
    S-17: { name: Fenwick Paper Ltd, accounts: [GB82WEST12345698765432] }
steps:
  - open: { input: {}, files: [files/agrees.pdf] }
  - expect:
      actions:
        register:
          risk: high
          payload: { key: S-17 2027 A2041, values: { total: "1200.00", due_date: "2027-04-12", paid: false } }
  - approve: register
  - expect:
      outcome: completed
      screens: { unpaid: { items: 1, left_out: 0 }, invoices: { items: 1, left_out: 0 } }
  - record: { type: register, key: S-17 2027 A2041, values: { paid: true } }
  - expect: { cases: 1, screens: { unpaid: { items: 0 } } }
  - record: { type: register, key: S-17 2027 A2041, values: { payable: "9000.00" } }
  - expect: { cases: 2, records: { register: { S-17 2027 A2041: { payable: "1200.00" } } } }
