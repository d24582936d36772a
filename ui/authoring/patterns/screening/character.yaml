@least risk@high
slug: "@slug@"
name: "@name@"
version: 0.1.0
description: Finds evidence in a document for each criterion. A person decides, and the applicant is told.
title: "${{ input.name }}"

blocks:
  document_text: "1"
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
  required: [name, email]
  properties:
    name: { title: Applicant, description: Attach their application as a file., type: string, minLength: 1, maxLength: 100 }
    email: { title: E-mail address, type: string, format: email, maxLength: 254 }
