slug: payables
name: Payables
version: 1.1.0
description: Reads a supplier's invoice, checks it, and books it once a person approves.
title: >-
  ${{ input.?subject.orValue(size(case.files) > 0 ? case.files[0].name : input.?text.orValue('Invoice')) }}

blocks:
  check_numbers: "1.1"
  document_text: "1"
  erp: "1"
  extract_invoice: "2"
  records: "1"

risk:
  highest: critical
  autonomy: solo

groups:
  staff: payables-staff
  approvers: payables-approvers

input:
  type: object
  additionalProperties: false
  properties:
    subject:
      title: Title
      type: string
      maxLength: 1000
    email:
      title: Sender's e-mail address
      type: string
      format: email
      maxLength: 254
    text:
      title: Text
      description: Read as the invoice if there is no file.
      type: string
      contentMediaType: text/plain
      maxLength: 100000
