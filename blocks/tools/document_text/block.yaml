name: document_text
version: 1.0.0
description: Reads the text that a person would see in a document, a spreadsheet, a mail or a photo.

operations:
  read:
    title: Read a file
    description: Gives the visible text as numbered paragraphs, and reports text that a reader cannot see.
    risk: read
    idempotent: true
    input: &file
      type: object
      required: [file]
      additionalProperties: false
      properties:
        file:
          title: File
          type: object
          required: [file_id, name, media_type, size, sha256]
          additionalProperties: false
          properties:
            file_id: { title: File id, type: string, format: uuid }
            name: { title: Name, type: string }
            media_type: { title: Media type, type: string }
            size: { title: Size in bytes, type: integer, minimum: 0 }
            sha256: { title: SHA-256, type: string }
    output: &document
      type: object
      required: [text, paragraphs, hidden, notes, format, pages]
      additionalProperties: false
      properties:
        text: { title: Text, type: string, contentMediaType: text/plain }
        paragraphs:
          title: Paragraphs
          type: array
          items:
            type: object
            required: [number, start, end]
            additionalProperties: false
            properties:
              number: { title: Number, type: integer, minimum: 1 }
              start: { title: First byte, type: integer, minimum: 0 }
              end: { title: End byte, type: integer, minimum: 0 }
              page: { title: Page, type: integer, minimum: 1 }
              area: { title: Area on the page, type: array, items: { type: number }, minItems: 4, maxItems: 4 }
              part: { title: Part, type: string }
        hidden:
          title: Hidden text
          type: array
          items:
            type: object
            required: [text, why]
            additionalProperties: false
            properties:
              text: { title: Text, type: string }
              why: { title: Why it cannot be seen, type: string }
        notes: { title: Notes, type: array, items: { type: string } }
        format: { title: Format, type: string }
        pages: { title: Pages, type: integer, minimum: 0 }

  read_invoice:
    title: Read an invoice
    description: Reads the file, and holds the Factur-X or ZUGFeRD data in a PDF against its visible pages.
    risk: read
    idempotent: true
    input: *file
    output:
      type: object
      required: [document, lines, agrees, doubts]
      additionalProperties: false
      properties:
        document: *document
        invoice:
          title: Embedded invoice
          description: As `check_numbers.check_invoice` takes it. Absent if the file has none that can be read.
          type: object
          additionalProperties: { type: string }
        lines: { title: Its lines, type: array, items: { type: object } }
        agrees: { title: It has embedded data that agrees with the page, type: boolean }
        doubts: { title: Why the embedded data cannot be used, type: array, items: { type: string } }
