name: chat
version: 1.0.0
description: The channel on which a scenario's messages arrive.

operations:
  send_message: &send
    title: Send a message
    description: Writes to the sender.
    risk: medium
    changes: Sends a message.
    steering: [to]
    input: { type: object }
    output: { type: object }
  send_template:
    <<: *send
    risk: low
