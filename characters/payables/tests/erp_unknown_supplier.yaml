# A person names the supplier. The account is not the one in the ERP, so posting is critical.
settings: { use_erp: true }
steps:
  - service: { operation: erp.find_supplier, reply: { more: false, suppliers: [] } }
  - service:
      operation: erp.find_supplier
      when: { name: Fenwick Group }
      reply: { more: false, suppliers: [{ id: "17", name: Fenwick Group, tax_id: null, ibans: [GB82WEST12345698765432] }] }
  - open: { input: {}, files: [files/other-bank.txt] }
  - complete: { step: which, values: { name: Fenwick Group } }
  - expect: { actions: { post: { risk: critical, payload: { supplier_name: Fenwick Group } } } }
