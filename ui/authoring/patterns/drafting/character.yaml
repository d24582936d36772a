slug: "@slug@"
name: "@name@"
version: 0.1.0
description: Drafts a letter from notes, and sends it once it is approved.
title: "${{ input.subject }}"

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
  required: [to, subject, notes]
  properties:
    to: { title: To, type: string, format: email, maxLength: 254 }
    subject: { title: Subject, type: string, minLength: 1, maxLength: 200 }
    notes: { title: Notes, type: string, contentMediaType: text/plain, minLength: 1, maxLength: 20000 }
