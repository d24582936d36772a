name: research_plan
version: 1.0.0
description: Splits a question into the points that an answer needs, each with words to search for.
pass_mark: 80

inputs:
  question: { title: Question, type: string }

prompt: |
  Plan how to answer the question from an organisation's documents. Do not answer it.
  Give one point for each thing that it asks, in its order, as a question that stands by itself.
  Give each point one or two searches, of one to three words that a passage with the answer would hold.
  A search finds words by their beginnings and knows no synonyms, so use the singular, and let the second search try other words.

output:
  type: object
  required: [points]
  additionalProperties: false
  properties:
    points:
      title: Points
      type: array
      minItems: 1
      maxItems: 6
      items:
        type: object
        required: [question, searches]
        additionalProperties: false
        properties:
          question: { title: Point, type: string, minLength: 1, maxLength: 300 }
          searches: { title: Searches, type: array, minItems: 1, maxItems: 2, items: { type: string, minLength: 1, maxLength: 100 } }

checks:
  - numbers: { field: points.*.question, source: question }

max_output_tokens: 600
