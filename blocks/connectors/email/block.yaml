name: email
version: 1.0.0
description: Sends mail over SMTP, and opens cases from a mailbox over IMAP.

# Titles, risks, steering fields and schemas are in ../office/operations.yaml.
operations:
  send_mail: &smtp
    description: Hands a plain-text message to the mail server.
    changes: Sends a message, which cannot be taken back.
    idempotent: false
    lookup: none
  send_template:
    <<: *smtp
    description: Hands a fixed text to the mail server, marked as automatic.
  book_meeting:
    <<: *smtp
    description: Mails the attendees an invitation. It adds nothing to the sender's calendar.
