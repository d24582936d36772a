slug: sorting
name: Sorting
version: 1.0.0
description: Classifies a request, and proposes its category for approval. For tests/lessons/measure.py.
blocks: { classify_request: "1", webhook: "1" }
risk: { highest: medium, autonomy: paired }
groups: { staff: staff, approvers: approvers }
input:
  type: object
  required: [text]
  properties: { text: { type: string } }
