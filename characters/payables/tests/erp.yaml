# With an ERP, its supplier and its order are used, and posting is high.
settings: { use_erp: true, orders: required }
steps:
  - service:
      operation: erp.find_supplier
      reply: { more: false, suppliers: [{ id: "17", name: Fenwick Paper Ltd, tax_id: null, ibans: [GB82WEST12345698765432] }] }
  - service:
      operation: erp.find_order
      reply:
        more: false
        orders: [{ number: PO-7, supplier: "17", state: confirmed, currency: GBP, net: "1000", total: "1200" }]
  - open: { input: {}, files: [files/with-order.txt] }
  - expect: { actions: { post: { risk: high } }, sent: [] }
  - approve: post
  - expect:
      outcome: completed
      sent: [{ operation: erp.post_invoice, payload: { supplier: "17", tax: "200.00", total: "1200.00" } }]
