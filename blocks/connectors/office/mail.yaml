name: mail
version: 1.0.0
description: Sends mail through the provider that an admin chose.

operations:
  send:
    like: send_mail
    description: Sends a plain-text message to one address.
    changes: Sends a message, which cannot be taken back.
    lookup: partial
