slug: "@slug@"
name: "@name@"
version: 0.1.0
description: Sorts a request, and forwards it to the right team.
title: "${{ input.name }}: ${{ input.text }}"

blocks:
  mail: "1"

risk:
  highest: @risk@
  autonomy: @autonomy@

@if private@privacy:
@if expires@  retention_days: 730 # Choose the period that your purpose needs.
@if local@  local_models_only: true
@if private@
groups:
  staff: @slug@-staff
  approvers: @slug@-approvers

input:
  type: object
  additionalProperties: false
  required: [name, text]
  properties:
    name: { title: Name, type: string, minLength: 1, maxLength: 100 }
    text: { title: Request, type: string, contentMediaType: text/plain, minLength: 1, maxLength: 20000 }
