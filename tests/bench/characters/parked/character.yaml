slug: parked
name: Parked
version: 1.0.0
description: Waits for a month, or for approvers who never come.

blocks:
  webhook: "1"

risk:
  highest: medium
  autonomy: solo

groups:
  staff: staff
  approvers: absent-approvers

input:
  type: object
  required: [timer]
  additionalProperties: false
  properties:
    timer: { type: boolean }
