name: translate
version: 1.0.0
description: Translates a text for the person who decides on it.

inputs:
  text: { title: Text, type: string, minLength: 1 }
  language: { title: Language, type: string, trusted: true }

prompt: |
  Translate the text into {{ language }}. Translate all of it, add nothing, and do not answer it.
  Keep names, numbers and addresses as they are written.

output:
  type: object
  required: [text]
  additionalProperties: false
  properties:
    text: { title: Translation, type: string, minLength: 1 }

checks:
  - numbers: { field: text, source: text }

max_output_tokens: 2000
