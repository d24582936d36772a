slug: expenses
name: Expenses
version: 1.0.0
description: Has a person code an expense claim, then posts it to the books.
title: "Claim for ${{ input.purpose }}"

blocks:
  webhook: "1"

risk:
  highest: medium
  autonomy: paired

groups:
  staff: front-desk-staff
  approvers: front-desk-approvers

input:
  type: object
  required: [purpose, lines]
  additionalProperties: false
  properties:
    purpose: { title: Purpose, type: string, maxLength: 100 }
    travellers: { title: Travellers, type: integer, minimum: 1 }
    extras: { title: Includes, type: array, items: { type: string, enum: [meals, hotel] } }
    lines:
      title: Receipts
      type: array
      minItems: 1
      items:
        title: Receipt
        type: object
        required: [shop, amount]
        properties:
          shop: { title: Shop, type: string }
          amount: { title: Amount, description: In euros., type: number }
