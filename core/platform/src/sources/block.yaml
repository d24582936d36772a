name: sources
version: 1.0.0
description: Searches the documents that a case's opener may read.

operations:
  search:
    title: Search the documents
    description: Finds passages. From then on, only those who may read their sources can read the case.
    risk: read
    idempotent: true
    input:
      type: object
      required: [queries]
      additionalProperties: false
      properties:
        queries:
          title: Search words
          type: array
          minItems: 1
          maxItems: 12
          items: { type: string, minLength: 1, maxLength: 100 }
        records: { title: Library, description: A record type with the fields `title` and `text`., type: string }
        cases: { title: Also the documents of other characters' cases, type: boolean }
        except: { title: Characters to leave out, type: array, items: { type: string } }
        limit: { title: Most passages, description: 12 if absent., type: integer, minimum: 1, maximum: 50 }
    output:
      type: object
      required: [text, passages, searched]
      additionalProperties: false
      properties:
        text: { title: The passages as one text, type: string }
        searched: { title: Documents searched, type: integer }
        passages:
          title: Passages
          type: array
          items:
            type: object
            required: [title, paragraph, text]
            additionalProperties: false
            properties:
              title: { title: Document, type: string }
              record: { title: Key in the library, type: string }
              case: { title: Case, type: string }
              reference: { title: Reference, type: string }
              page: { title: Page, type: integer }
              paragraph: { title: Paragraph, type: integer }
              text: { title: Passage, type: string }
