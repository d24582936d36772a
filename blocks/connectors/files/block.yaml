name: files
version: 1.0.0
description: Writes mail to an outbox folder.

operations:
  send_mail:
    title: Send an e-mail
    description: Writes a plain-text message to the outbox folder, as an .eml file.
    risk: medium
    changes: Adds a message to the outbox, from where it can leave the organisation.
    idempotent: true
    lookup: partial
    steering: [to]
    input:
      type: object
      required: [to, subject, body]
      additionalProperties: false
      properties:
        to: { title: To, type: string, format: email, maxLength: 254 }
        subject: { title: Subject, type: string, minLength: 1, maxLength: 500 }
        body: { title: Message, type: string, contentMediaType: text/plain, minLength: 1, maxLength: 1000000 }
        attachments:
          title: Attachments
          type: array
          maxItems: 20
          items:
            type: object
            required: [file_id, name, media_type, size, sha256]
            additionalProperties: false
            properties:
              file_id: { title: File id, type: string, format: uuid }
              name: { title: Name, type: string, minLength: 1, maxLength: 255 }
              media_type: { title: Type, type: string, maxLength: 255 }
              size: { title: Size in bytes, type: integer, minimum: 0 }
              sha256: { title: SHA-256, type: string, pattern: "^[0-9a-f]{64}$" }
    output:
      type: object
      required: [file]
      additionalProperties: false
      properties:
        file: { title: File in the outbox, type: string }
