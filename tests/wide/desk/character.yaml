slug: desk
name: Desk
version: 1.0.0
description: Reads a case's files, or answers a chat. It pins every tool, so that MCP offers them.

blocks:
  check_numbers: "1"
  cite_sources: "1"
  conversation: "1"
  document_text: "1"
  document_write: "1"
  injection_scan: "1"
  pii_redact: "1"
  rubric_rank: "1"

risk: { highest: medium, autonomy: solo }
groups: { staff: desk-staff, approvers: desk-approvers }

input:
  type: object
  properties:
    text: { type: string }
