name: files
version: 1.0.0
description: Writes mail and invitations to an outbox folder, and opens cases from an inbox folder.

# Titles, risks, steering fields and schemas are in ../office/operations.yaml.
operations:
  send_mail: &outbox
    description: Writes a plain-text message to the outbox folder, as an .eml file.
    changes: Adds a message to the outbox, from where it can leave the organisation.
    idempotent: true
    lookup: partial
  send_template:
    <<: *outbox
    description: Writes a fixed text to the outbox folder, as an .eml file that is marked as automatic.
  book_meeting:
    <<: *outbox
    description: Writes an invitation to the outbox folder, as an .eml file.
