name: document_write
version: 1.0.0
description: Writes a document or a process map as a file of the case, which an action can attach.

operations:
  docx:
    title: Write a document
    description: Writes headings, paragraphs, lists and tables as DOCX. No text is read as markup.
    risk: read
    idempotent: true
    input:
      type: object
      required: [title, parts]
      additionalProperties: false
      properties:
        name: &name { title: File name, description: Without its ending. The title if absent., type: string, maxLength: 500 }
        title: &title { title: Title, type: string, minLength: 1, maxLength: 500 }
        subtitle: { title: Subtitle, type: string, maxLength: 500 }
        paper: { title: Paper, enum: [a4, letter] }
        parts:
          title: Parts
          type: array
          maxItems: 2000
          items:
            type: object
            minProperties: 1
            maxProperties: 1
            additionalProperties: false
            properties:
              heading: { title: Heading, type: string }
              subheading: { title: Subheading, type: string }
              text: { title: Text, type: string }
              quote: { title: Quote, type: string }
              bullets: { title: List, type: array, items: { type: string } }
              table:
                title: Table
                type: object
                required: [columns, rows]
                additionalProperties: false
                properties:
                  columns: { title: Headings, type: array, minItems: 1, maxItems: 12, items: { type: string } }
                  widths: { title: Shares of the width, type: array, items: { type: integer, minimum: 1, maximum: 100 } }
                  rows: { title: Rows, type: array, items: { type: array, items: { type: string } } }
    output: &file
      type: object
      required: [file]
      additionalProperties: false
      properties:
        file:
          title: File
          type: object
          x-file: true
          properties: { file_id: {}, name: { type: string }, media_type: { type: string }, size: {}, sha256: {} }

  bpmn:
    title: Write a process map
    description: Checks a process map, and writes it as BPMN 2.0 with its layout.
    risk: read
    idempotent: true
    input:
      type: object
      required: [title, process]
      additionalProperties: false
      properties:
        name: *name
        title: *title
        process:
          title: Process map
          type: object
          required: [nodes, edges]
    output: *file
