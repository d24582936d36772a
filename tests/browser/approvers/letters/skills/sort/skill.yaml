name: sort
version: 1.0.0
description: Picks a letter's category, and quotes it.
inputs: { letter: { type: object } }
prompt: Choose the letter's category, and quote the words that show why.
output:
  type: object
  required: [category, quote]
  additionalProperties: false
  properties: { category: { type: string }, quote: { type: string } }
checks:
  - quote: { field: quote, source: letter }
