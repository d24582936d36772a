name: pii_redact
version: 1.1.0
description: Replaces names, addresses, contact details, account numbers, ids and birth dates with placeholders.

operations:
  redact:
    title: Mask personal data
    description: Returns the text with placeholders such as [PERSON_1], and says what stood where.
    risk: read
    idempotent: true
    input: &input
      type: object
      required: [text]
      additionalProperties: false
      properties:
        text: { title: Text, type: string, contentMediaType: text/plain }
        known:
          title: Known details
          description: Names, addresses and numbers to mask wherever they appear.
          type: array
          items: { type: string }
    output:
      type: object
      required: [text, spans]
      additionalProperties: false
      properties:
        text: { title: Masked text, type: string, contentMediaType: text/plain }
        spans:
          title: Masked passages
          description: Offsets count code points of the input, and the end is exclusive.
          type: array
          items:
            type: object
            required: [start, end, type]
            additionalProperties: false
            properties:
              start: { title: Start, type: integer, minimum: 0 }
              end: { title: End, type: integer, minimum: 0 }
              type:
                title: Kind
                type: string
                enum: [PERSON, ADDRESS, EMAIL, PHONE, IBAN, CARD, ID, IP, BIRTH_DATE, TEXT]

  blind:
    title: Blind a CV
    description: Removes names, contact details, links, ages and words for gender and family, for good.
    risk: read
    idempotent: true
    input: *input
    output:
      type: object
      required: [text, name, emails]
      additionalProperties: false
      properties:
        text: { title: Blinded text, type: string, contentMediaType: text/plain }
        name: { title: The name at its top, description: Empty if there is none., type: string }
        emails: { title: Its e-mail addresses, type: array, items: { type: string } }
