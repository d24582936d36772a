name: microsoft
version: 1.0.0
description: Sends and reads mail, and books meetings, in Microsoft 365.

# Titles, risks, steering fields and schemas are in ../office/operations.yaml.
operations:
  send_mail: &graph
    description: Makes a plain-text draft in the mailbox, and sends it.
    changes: Sends a message, which cannot be taken back.
    idempotent: false
    lookup: partial
  send_template:
    <<: *graph
    description: Sends a fixed text from the mailbox, marked as automatic.
  book_meeting:
    <<: *graph
    description: Adds an event to the mailbox's calendar, which invites the attendees.
    changes: Adds an event, and sends each attendee an invitation.
