slug: payments
name: Payments
version: 1.0.0
description: Posts a supplier's invoice to the books.
title: "Invoice from ${{ input.supplier }}"
deadline: 2d
blocks: { webhook: "1", geocoder: "1", injection_scan: "1" }
risk: { highest: critical, autonomy: paired }
groups: { staff: finance, approvers: controllers }
input:
  type: object
  required: [supplier, total]
  properties:
    supplier: { title: Supplier, type: string }
    total: { title: Total, type: number }
