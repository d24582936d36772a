name: draft
version: 0.1.0
description: Turns notes into the body of a letter.
@if masked@mask: always

inputs:
  notes: { title: Notes, type: string }
  tone: { type: string, trusted: true }

prompt: |
  Write a short letter that says what the notes say, and nothing more. Its tone is {{ tone }}. Do not sign it.

output:
  type: object
  required: [body]
  additionalProperties: false
  properties:
    body: { title: Letter, type: string, contentMediaType: text/plain, minLength: 1, maxLength: 4000 }

max_output_tokens: 800
