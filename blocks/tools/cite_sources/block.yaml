name: cite_sources
version: 1.0.0
description: Checks that each claim cites words or a paragraph that a reader can see in its source.

operations:
  check:
    title: Check the citations
    description: Finds each claim's quote or paragraph, and says where it is or why it fails.
    risk: read
    idempotent: true
    input:
      type: object
      required: [claims]
      additionalProperties: false
      properties:
        source: &source
          title: Source
          description: Plain text, or a document from document_text.
          type: [string, object]
        sources:
          title: Sources
          type: array
          items:
            type: object
            required: [name, source]
            additionalProperties: false
            properties:
              name: { title: Name, type: string }
              source: *source
        claims:
          title: Claims
          type: array
          maxItems: 10000
          items:
            type: object
            required: [text]
            properties:
              text: { title: Claim, type: string }
              quote: { title: Quote, type: [string, "null"] }
              paragraph: { title: Paragraph, type: [integer, "null"] }
              source: { title: Name of the source, type: [string, "null"] }
    output:
      type: object
      required: [ok, claims]
      additionalProperties: false
      properties:
        ok: { title: Every claim is cited, type: boolean }
        claims:
          title: Claims
          type: array
          items:
            type: object
            required: [ok, why, source, paragraph, page, start, end]
            additionalProperties: false
            properties:
              ok: { title: Cited, type: boolean }
              why: { title: Why, type: string }
              source: { title: Name of the source, type: [string, "null"] }
              paragraph: { title: Paragraph, type: [integer, "null"] }
              page: { title: Page, type: [integer, "null"] }
              start: { title: First byte, type: [integer, "null"] }
              end: { title: Byte after the last, type: [integer, "null"] }
