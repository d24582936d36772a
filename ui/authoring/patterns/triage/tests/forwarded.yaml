people: { both: [@slug@-staff, @slug@-approvers] }
steps:
  - model: { step: sort, reply: { team: billing, quote: charged twice } }
  - open: { input: { name: Kim Lee, text: "I was charged twice. Regards, Kim Lee" } }
    by: both
  - expect:
      actions: { forward: { state: pending, risk: @risk@ } }
      screens: { board: { lanes: { billing: 1 } } }
@if masked@      model: { sort: { saw: { $lacks: Kim Lee } } }
      sent: []
@if high@  - approve: forward
@if high@    by: both
@if high@    refused: helped to make
  - approve: forward
@if critical@  - expect: { sent: [] }
@if critical@  - approve: forward
@if critical@    by: second_approver
  - expect:
      outcome: completed
      sent: [{ payload: { to: billing@example.org, body: { $contains: charged twice } } }]
