people: { both: [@slug@-staff, @slug@-approvers] }
steps:
  - model: { step: draft, reply: { body: We will refund 40 euros. } }
  - model: { step: draft, when: Apologise, reply: { body: We are sorry. We will refund 40 euros. } }
  - open:
      input: { to: kim@example.org, subject: Your refund, notes: Tell kim@example.org that we refund 40 euros. }
    by: both
  - request_changes: send
    comment: Apologise first.
  - expect:
      actions: { send: { state: pending, risk: @risk@ } }
      screens: { letters: { items: 1 } }
@if masked@      model: { draft: { saw: { $lacks: kim@example.org } } }
      sent: []
@if high@  - approve: send
@if high@    by: both
@if high@    refused: helped to make
  - approve: send
@if critical@  - expect: { sent: [] }
@if critical@  - approve: send
@if critical@    by: second_approver
  - expect:
      outcome: completed
      sent: [{ payload: { to: kim@example.org, body: { $contains: [We are sorry., Kind regards] } } }]
