name: telegram
version: 1.0.0
description: Receives and sends messages as a Telegram bot.

operations:
  send_message:
    title: Send a Telegram message
    description: Sends plain text. A long one goes as up to five messages.
    risk: medium
    changes: The recipient gets the message. It cannot be taken back.
    steering: [to]
    input: &message
      type: object
      required: [to, text]
      additionalProperties: false
      properties:
        to:
          title: To
          description: The id of a chat.
          type: string
          pattern: '^-?[0-9]{1,18}$'
        text: { title: Message, type: string, minLength: 1, maxLength: 20000 }
    output: &sent
      type: object
      required: [message_ids]
      additionalProperties: false
      properties:
        message_ids: { title: Message ids, type: array, items: { type: string } }

  send_template:
    title: Send a fixed text on Telegram
    description: Sends the sender a text that no model wrote, such as an acknowledgement or a set question.
    risk: low
    changes: The recipient gets the message. It cannot be taken back.
    steering: [to, text]
    input: *message
    output: *sent
