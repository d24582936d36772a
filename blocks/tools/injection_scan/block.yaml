name: injection_scan
version: 1.0.0
description: Scores text for attempts to instruct a model, in English, German, Spanish and French.

operations:
  scan:
    title: Scan text for instructions to an AI
    description: Scores the text from 0 to 1, and lists the passages that raised the score.
    risk: read
    idempotent: true
    input:
      type: object
      required: [text]
      additionalProperties: false
      properties:
        text: { title: Text, type: string, contentMediaType: text/plain }
    output:
      type: object
      required: [score, flagged, passages]
      additionalProperties: false
      properties:
        score: { title: Score, type: number, minimum: 0, maximum: 1 }
        flagged: { title: Flagged, type: boolean }
        passages:
          title: Passages
          type: array
          items:
            type: object
            required: [text, why]
            additionalProperties: false
            properties:
              text: { title: Passage, type: string }
              why: { title: Why it counts, type: string }
