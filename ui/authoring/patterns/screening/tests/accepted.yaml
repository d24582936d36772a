people: { both: [@slug@-staff, @slug@-approvers] }
steps:
  - model:
      step: assess
      reply: { findings: [{ criterion: Has led a project, quote: led the move to a new warehouse }] }
  - open:
      input: { name: Kim Lee, email: kim@example.org }
      files: [{ name: application.txt, text: "Kim Lee\n\nI led the move to a new warehouse." }]
  - expect:
      tasks: { decide: { shown: { no_evidence_for: [Has managed a budget] } } }
      model: { assess: { saw: { $lacks: Kim Lee } } }
      screens: { applications: { rows: [{ Quotes found: 1 }] } }
  - complete: { step: decide, values: { decision: accept } }
    by: both
  - expect: { actions: { tell: { state: pending, risk: @risk@ } }, sent: [] }
@if high@  - approve: tell
@if high@    by: both
@if high@    refused: helped to make
  - approve: tell
@if critical@  - expect: { sent: [] }
@if critical@  - approve: tell
@if critical@    by: second_approver
  - expect:
      outcome: completed
      sent: [{ payload: { to: kim@example.org, body: { $contains: glad to accept } } }]
