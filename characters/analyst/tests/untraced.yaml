# A requirement needs a real quote, and its figures must be those of the quote.
steps:
  - model: { step: map, reply: {} }
  - model:
      step: brd
      reply: { summary: Pay., requirements: [{ text: Pay in cash., priority: must, quote: must be paid in cash }], out_of_scope: [], open_questions: [] }
  - open: &case { input: { title: Claims, notes: The clerk checks each claim. Claims must be paid within 10 days. } }
  - expect: { tasks: { rounds.0.brd: { kind: abstained, reason: { $contains: is not found } } } }
  - model:
      step: brd
      reply: { summary: Pay., requirements: [{ text: Pay within 5 days., priority: must, quote: must be paid within 10 days }], out_of_scope: [], open_questions: [] }
  - open: *case
  - expect: { tasks: { rounds.0.brd: { kind: abstained, reason: { $contains: has a figure } } } }
