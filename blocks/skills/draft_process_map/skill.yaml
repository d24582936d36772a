name: draft_process_map
version: 1.0.0
description: Maps the process that notes describe, as a graph that leads from one start to an end.
pass_mark: 80

inputs:
  notes: { title: Notes and documents, type: document }

prompt: |
  Map the process that the notes describe, in their language. If they describe none, leave `process` out.
  List the nodes in the order in which they first happen, and the ends last. The kinds are:
  - start: what sets it off. There is exactly one.
  - task: something that one role does. Quote the words that say so. It has exactly one way out.
  - decision: a question, with one labelled way out for each answer.
  - parallel: starts branches that run side by side. A second one joins them.
  - end: an outcome.
  A lane is the role that acts. An edge may lead back. Review notes come last, and overrule what stands before them.

output:
  type: object
  additionalProperties: false
  properties:
    process:
      title: Process map
      type: object
      required: [nodes, edges]
      additionalProperties: false
      properties:
        nodes:
          title: Steps
          type: array
          maxItems: 40
          items:
            type: object
            required: [id, kind, label, lane]
            additionalProperties: false
            properties:
              id: { title: Id, type: string, minLength: 1, maxLength: 30 }
              kind: { title: Kind, type: string, enum: [start, task, decision, parallel, end] }
              quote: { title: Words that say so, description: For a task., type: string, minLength: 1, maxLength: 300 }
              label: { title: Label, type: string, minLength: 1, maxLength: 80 }
              lane: { title: Who, type: string, minLength: 1, maxLength: 30 }
        edges:
          title: Arrows
          type: array
          maxItems: 80
          items:
            type: object
            required: [from, to]
            additionalProperties: false
            properties:
              from: { title: From, type: string, maxLength: 30 }
              to: { title: To, type: string, maxLength: 30 }
              label: { title: Answer, description: For a way out of a decision., type: string, maxLength: 40 }

checks:
  - process: { field: process }
  - quote: { field: process.nodes.*.quote, source: notes }
  - numbers: { field: process.nodes.*.label, source: notes }
  - numbers: { field: process.edges.*.label, source: notes }
  - invariant:
      expr: ${{ !has(output.process) || output.process.nodes.all(n, n.kind != 'task' || has(n.quote)) }}
      message: Give each task a quote from the notes.

max_output_tokens: 4000
