name: whatsapp
version: 1.0.0
description: Receives and sends messages through the WhatsApp Cloud API.

operations:
  send_message:
    title: Send a WhatsApp message
    description: Sends plain text. A long one goes as up to five messages.
    risk: medium
    changes: The recipient gets the message. It cannot be taken back.
    steering: [to]
    input: &message
      type: object
      required: [to, text]
      additionalProperties: false
      properties:
        to: &to
          title: To
          description: A phone number with its country code, or a business-scoped user id.
          type: string
          pattern: '^(\+?[0-9]{5,20}|[A-Z]{2}\.[A-Za-z0-9.]{1,132})$'
        text: { title: Message, type: string, minLength: 1, maxLength: 20000 }
    output: &sent
      type: object
      required: [message_ids]
      additionalProperties: false
      properties:
        message_ids: { title: Message ids, type: array, items: { type: string } }

  send_template:
    title: Send a fixed text on WhatsApp
    description: Sends the sender a text that no model wrote, such as an acknowledgement or a set question.
    risk: low
    changes: The recipient gets the message. It cannot be taken back.
    steering: [to, text]
    input: *message
    output: *sent

  send_approved_template:
    title: Send a WhatsApp template
    description: Sends a template that Meta approved, which is all that WhatsApp delivers 24 hours after the recipient last wrote.
    risk: medium
    changes: The recipient gets the message, and Meta may charge for it. It cannot be taken back.
    steering: [to]
    input:
      type: object
      required: [to, name, language, parameters]
      additionalProperties: false
      properties:
        to: *to
        name: { title: Template, type: string, pattern: '^[a-z0-9_]+$', maxLength: 512 }
        language: { title: Language, type: string, pattern: '^[a-z]{2,3}(_[A-Za-z]{2,4})?$' }
        parameters:
          title: Text for its variables
          description: In order, each on one line.
          type: array
          maxItems: 20
          items: { type: string, minLength: 1, maxLength: 1024, pattern: '^[^\r\n\t]*$' }
    output: *sent
