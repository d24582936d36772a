# A person names the supplier. The account is not the one in the ERP, so posting is critical.
settings: { use_erp: true }
steps:
  - service: { operation: erp.find_supplier, reply: { more: false, suppliers: [] } }
  - service:
      operation: erp.find_supplier
      when: { name: Fenwick Group }
      reply: { more: false, suppliers: [{ id: "17", name: Fenwick Group, tax_id: null, ibans: [GB82WEST12345698765432] }] }
  - model:
      step: extract
      reply: { kind: invoice, supplier: Fenwick Paper Ltd, number: A-2041, date: 13 March 2027,
               currency: GBP, net: "1,000.00", tax: "200.00", total: "1,200.00" }
  - open: { input: {}, files: [files/other-bank.txt] }
  - complete: { step: which, values: { name: Fenwick Group } }
  - expect: { actions: { post: { risk: critical, payload: { supplier_name: Fenwick Group } } } }
