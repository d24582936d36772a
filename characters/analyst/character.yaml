slug: analyst
name: Analyst
version: 1.0.0
description: Turns notes and documents into requirements and a process map, and publishes them after review and approval.
title: ${{ input.title }}
deadline: ${{ settings.days }}d

blocks:
  cite_sources: "1"
  document_text: "1"
  document_write: "1"
  draft_brd: "1"
  draft_process_map: "1"
  mail: "1"
  records: "1"

risk:
  highest: high
  autonomy: solo

groups:
  staff: analyst-staff
  approvers: analyst-approvers

input:
  type: object
  required: [title]
  additionalProperties: false
  properties:
    title: { title: Project, type: string, minLength: 1, maxLength: 120, pattern: "^[^\\u0000-\\u001f]*$" }
    notes:
      title: Notes
      description: Paste them here, attach documents, or both.
      type: string
      contentMediaType: text/plain
      minLength: 1
      maxLength: 100000
