name: conversation
version: 1.0.0
description: Answers the sender of a case on the channel that they wrote on.

operations:
  reply:
    title: Reply to the sender
    description: Becomes the channel's own operation, addressed to the sender.
    risk: medium
    changes: Sends a message out of the organisation.
    input: &input
      type: object
      required: [text]
      additionalProperties: false
      properties:
        text: { title: Message, type: string, contentMediaType: text/plain, minLength: 1, maxLength: 20000 }
    output: { type: object }

  send_template:
    title: Send the sender a fixed text
    description: For an acknowledgement or a set question. It waits for a person if the text is not fixed.
    risk: low
    changes: Sends a fixed text to the person who wrote in.
    steering: [text]
    input: *input
    output: { type: object }
