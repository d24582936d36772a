# An account that the supplier does not have needs two approvers.
records:
  supplier:
    S-17: { name: Fenwick Paper Ltd, accounts: [GB82WEST12345698765432] }
steps:
  - open: { input: {}, files: [files/other-bank.txt] }
  - expect: { actions: { save_supplier: { risk: critical } } }
  - approve: save_supplier
  - expect: { records: { supplier: { S-17: { accounts: [GB82WEST12345698765432] } } } }
  - { approve: save_supplier, by: second_approver }
  - expect:
      records: { supplier: { S-17: { accounts: [GB82WEST12345698765432, DE89370400440532013000] } } }
      actions: { register: { risk: critical } }
