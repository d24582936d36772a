name: assess
version: 0.1.0
description: Quotes the evidence for each criterion that an application meets.
mask: always # No model needs to know who applies.

inputs:
  application: { title: Application, type: document }
  criteria: { type: array, trusted: true }

prompt: |
  For each criterion that the application shows to be met, quote the words that show it. Leave out the others.
  {%- for criterion in criteria %}
  - {{ criterion }}
  {%- endfor %}

output:
  type: object
  required: [findings]
  additionalProperties: false
  properties:
    findings:
      title: Evidence
      type: array
      maxItems: 10
      items:
        type: object
        required: [criterion, quote]
        additionalProperties: false
        properties:
          criterion: { title: Criterion, type: string, enum: "${{ inputs.criteria }}" }
          quote: { title: Words that show it, type: string, minLength: 1, maxLength: 300 }

max_output_tokens: 800
