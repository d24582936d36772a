name: google
version: 1.0.0
description: Sends and reads mail through Gmail, and books meetings in Google Calendar.

# Titles, risks, steering fields and schemas are in ../office/operations.yaml.
operations:
  send_mail: &gmail
    description: Sends a plain-text message from the Gmail account.
    changes: Sends a message, which cannot be taken back.
    idempotent: false
    lookup: partial
  send_template:
    <<: *gmail
    description: Sends a fixed text from the Gmail account, marked as automatic.
  book_meeting:
    description: Adds an event to the calendar, and has Google invite the attendees.
    changes: Adds an event, and sends each attendee an invitation.
    idempotent: true
    lookup: partial
