slug: researcher
name: Researcher
version: 1.0.0
description: Answers a question from the documents that its asker may read, with a quote for every claim.
title: "${{ input.request == 'question' ? input.question : 'Add to the library' }}"

blocks:
  check_numbers: "1"
  cite_sources: "1"
  document_text: "1"
  document_write: "1"
  mail: "1"
  records: "1"
  research_plan: "1"
  sources: "1"
  write_brief: "1"

risk:
  highest: high
  autonomy: solo

groups:
  staff: researcher-staff
  approvers: researcher-approvers

input:
  type: object
  required: [request]
  additionalProperties: false
  if: { properties: { request: { const: question } } }
  then: { required: [question] }
  properties:
    request: { title: What is this?, type: string, enum: [question, files_for_the_library] }
    question: { title: Question, type: string, contentMediaType: text/plain, minLength: 1, maxLength: 2000 }
    send_to:
      title: Send the brief to
      description: This needs an approval. Without it, the brief stays in the case.
      type: string
      format: email
      maxLength: 254
