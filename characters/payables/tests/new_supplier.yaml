# Nothing is booked for a supplier whom approvers reject.
steps:
  - open: { input: {}, files: [files/agrees.pdf] }
  - expect: { actions: { save_supplier: { risk: critical, payload: { key: FENWICKPAPERLTD } } } }
  - { reject: save_supplier, comment: We have never ordered from them. }
  - expect: { outcome: rejected, actions: { register: null } }
