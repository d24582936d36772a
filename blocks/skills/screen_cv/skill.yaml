name: screen_cv
version: 1.0.0
description: Quotes what a CV says on each criterion. It gives no score and no opinion of the person.
mask: always
pass_mark: 80

inputs:
  cv: { title: CV, type: document }
  criteria: # Not trusted, since a model may have drafted them.
    title: Criteria
    type: array
    minItems: 1
    maxItems: 12
    items:
      type: object
      required: [id, title]
      additionalProperties: false # Weights would only tempt the model to score.
      properties:
        id: { title: Id, type: string }
        title: { title: Criterion, type: string }

prompt: |
  Give one finding for each criterion, in their order. Copy the few words of the CV that bear on it, then choose:
  - met: the words show all of it.
  - partly: they show some of it.
  - not_met: they say that it is not so.
  - unknown: the CV does not say. Give no quote.
  Silence is unknown, never not_met. Draw nothing from gaps, from dates of schooling or from what was removed.

output:
  type: object
  required: [findings]
  additionalProperties: false
  properties:
    findings:
      title: Findings
      description: One for each criterion, in their order.
      type: array
      maxItems: 12
      items:
        type: object
        required: [criterion, verdict]
        additionalProperties: false
        properties:
          criterion: { title: Id of the criterion, type: string, maxLength: 40 }
          quote: { title: Words that show it, type: string, minLength: 1, maxLength: 300 }
          verdict: { title: Verdict, type: string, enum: [met, partly, not_met, unknown] }

checks:
  - quote: { field: findings.*.quote, source: cv }
  - invariant:
      expr: ${{ output.findings.map(f, f.criterion) == inputs.criteria.map(c, c.id) }}
      message: Give exactly one finding for each criterion, in their order.
  - invariant:
      expr: ${{ output.findings.all(f, f.verdict == 'unknown' || has(f.quote)) }}
      message: Every verdict but unknown needs a quote.

max_output_tokens: 1400
