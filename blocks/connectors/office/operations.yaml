# What an operation is for every provider. A block.yaml adds what only its provider can say.
send_mail: &mail
  title: Send an e-mail
  risk: medium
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
      in_reply_to: { title: In reply to, type: string, minLength: 1, maxLength: 500 }
      reply_token: { title: Reference added to the subject, type: string, pattern: "^[A-Za-z0-9]{1,64}$" }
  output: &receipt
    type: object
    required: [id]
    additionalProperties: false
    properties:
      id: { title: Provider's reference, type: string }
      file: { title: File in the outbox, type: string }

send_template:
  <<: *mail
  title: Send a standard e-mail
  risk: low
  steering: [to, subject, body, attachments]

book_meeting:
  title: Book a meeting
  risk: medium
  steering: [attendees]
  input:
    type: object
    required: [attendees, title, description, starts_at, ends_at]
    additionalProperties: false
    properties:
      attendees:
        title: Attendees
        type: array
        minItems: 1
        maxItems: 50
        items: { title: Attendee, type: string, format: email, maxLength: 254 }
      title: { title: Title, type: string, minLength: 1, maxLength: 255 }
      description: { title: Description, type: string, contentMediaType: text/plain, maxLength: 8000 }
      starts_at: { title: Starts, type: string, format: date-time }
      ends_at: { title: Ends, type: string, format: date-time }
      location: { title: Place, type: string, maxLength: 255 }
  output: *receipt
