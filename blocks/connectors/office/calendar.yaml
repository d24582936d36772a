name: calendar
version: 1.0.0
description: Books meetings through the provider that an admin chose.

operations:
  book:
    like: book_meeting
    description: Invites the attendees to a meeting.
    changes: Sends each attendee an invitation, and can add the meeting to a calendar.
    lookup: partial
