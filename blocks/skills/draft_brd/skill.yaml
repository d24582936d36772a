name: draft_brd
version: 1.0.0
description: Drafts business requirements, each with the words of the notes that ask for it, and lists what is still open.
pass_mark: 80

inputs:
  notes: { title: Notes and documents, type: document }
  earlier: { title: Requirements of the last round, type: array, items: { type: string } }

prompt: |
  From the notes, draft a business requirements document, in the language of the notes.
  Give one requirement for each need that the notes state, in their order, and quote the words that state it.
  Its priority is `must` if they call it necessary, `could` if they only call it nice to have, and otherwise `should`.
  What the notes leave undecided, or say in two ways, is an open question and no requirement.
  Review notes come last, and overrule what stands before them. Keep the wording of an earlier requirement that still holds.

output:
  type: object
  required: [summary, requirements, out_of_scope, open_questions]
  additionalProperties: false
  properties:
    summary: { title: Purpose, type: string, contentMediaType: text/plain, minLength: 1, maxLength: 1500 }
    requirements:
      title: Requirements
      type: array
      maxItems: 40
      items:
        type: object
        required: [quote, text, priority]
        additionalProperties: false
        properties:
          quote: &quote { title: Words that say so, type: string, minLength: 1, maxLength: 400 }
          text: { title: Requirement, type: string, minLength: 1, maxLength: 500 }
          priority: { title: Priority, type: string, enum: [must, should, could] }
    out_of_scope:
      title: Out of scope
      type: array
      maxItems: 15
      items:
        type: object
        required: [quote, text]
        additionalProperties: false
        properties:
          quote: *quote
          text: { title: What is left out, type: string, minLength: 1, maxLength: 300 }
    open_questions:
      title: Open questions
      type: array
      maxItems: 15
      items: { type: string, minLength: 1, maxLength: 300 }

checks:
  - quote: { field: requirements.*.quote, source: notes }
  - quote: { field: out_of_scope.*.quote, source: notes }
  - numbers: { field: requirements.*.text, source: notes, quote: requirements.*.quote }
  - numbers: { field: out_of_scope.*.text, source: notes, quote: out_of_scope.*.quote }
  - numbers: { field: summary, source: notes }
  - invariant:
      expr: ${{ size(output.requirements) + size(output.open_questions) > 0 }}
      message: If the notes state no need, ask what is needed as an open question.

max_output_tokens: 4000
