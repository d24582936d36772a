name: draft_jd
version: 1.0.0
description: Drafts a job description and its rubric, each criterion with the words of the notes that ask for it.
pass_mark: 80

inputs:
  notes: { title: Notes or an existing description, type: document }

prompt: |
  From the notes, write the job's title, a short description for applicants, and the criteria to judge CVs by.
  Give one criterion for each skill, qualification or experience that the notes ask for, in their order, and quote
  the words that ask for it. Its id is a short word in lower case. It is a must-have only if the notes say that it
  is required. Weigh it from 1 to 5. Add nothing of your own. Leave out any wish about age, gender, family, origin,
  religion, health or looks.

output:
  type: object
  required: [title, description, criteria]
  additionalProperties: false
  properties:
    title: { title: Job title, type: string, minLength: 1, maxLength: 100 }
    description: { title: Description, type: string, contentMediaType: text/plain, minLength: 1, maxLength: 3000 }
    criteria:
      title: Criteria
      type: array
      minItems: 1
      maxItems: 12
      items:
        type: object
        required: [id, quote, title, must_have, weight]
        additionalProperties: false
        properties:
          id: { title: Id, type: string, pattern: "^[a-z][a-z0-9_]{0,39}$" }
          quote: { title: Words that ask for it, type: string, minLength: 1, maxLength: 300 }
          title: { title: Criterion, type: string, minLength: 1, maxLength: 200 }
          must_have: { title: Must-have, type: boolean }
          weight: { title: Weight, type: integer, minimum: 1, maximum: 5 }

checks:
  - quote: { field: criteria.*.quote, source: notes }
  - numbers: { field: description, source: notes }
  - invariant:
      expr: ${{ output.criteria.all(a, size(output.criteria.filter(b, b.id == a.id)) == 1) }}
      message: Give each criterion an id of its own.

max_output_tokens: 2000
