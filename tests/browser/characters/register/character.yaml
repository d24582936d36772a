slug: register
name: Register
version: 1.0.0
description: Pays a known supplier.
title: "Payment to ${{ input.supplier }}"
blocks: { webhook: "1", records: "1" }
risk: { highest: high, autonomy: paired }
groups: { staff: register, approvers: register-approvers }
input:
  type: object
  required: [supplier, amount]
  properties:
    supplier: { title: Supplier, type: string }
    amount: { title: Amount, type: string, pattern: '^[0-9]+\.[0-9]{2}$' }
    due: { title: Due, type: string, format: date }
