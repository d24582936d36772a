name: write_brief
version: 1.0.0
description: Answers each point from numbered passages, in claims that quote them. It has no field for anything uncited.
pass_mark: 80

inputs:
  points:
    title: Points
    type: array
    minItems: 1
    items:
      type: object
      required: [point, question]
      properties: { point: { title: Point, type: integer }, question: { title: Question, type: string } }
  passages: { title: Passages, type: document }

prompt: |
  Answer the points, in their order, from the passages alone. For each claim, give the number of its point and of its
  paragraph, copy the words that prove it, and then state it in one sentence, in the language of the point.
  Give figures as the quote has them, and work out none. If two passages disagree, give a claim for each.
  A point that no passage answers gets no claim, even if a passage is about the same subject.

output:
  type: object
  required: [claims]
  additionalProperties: false
  properties:
    claims:
      title: Claims
      description: None, if the passages answer nothing.
      type: array
      maxItems: 20
      items:
        type: object
        required: [point, paragraph, quote, text]
        additionalProperties: false
        properties:
          point: { title: Point, type: integer, minimum: 1 }
          paragraph: { title: Passage, type: integer, minimum: 1 }
          quote: { title: Words that prove it, type: string, minLength: 1, maxLength: 400 }
          text: { title: Claim, type: string, minLength: 1, maxLength: 400 }

checks:
  - quote: { field: claims.*.quote, source: passages, paragraph: claims.*.paragraph }
  - numbers: { field: claims.*.text, source: passages, quote: claims.*.quote }
  - invariant:
      expr: ${{ output.claims.all(c, inputs.points.exists(p, p.point == c.point)) }}
      message: Give each claim the number of one of the points.

max_output_tokens: 2000
