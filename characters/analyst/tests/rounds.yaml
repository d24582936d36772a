# A review note becomes a source, an approver's request redoes the last round, and only the last files are sent.
steps:
  - model:
      step: brd
      reply:
        summary: Pay claims sooner.
        requirements: [&pay { text: Pay a claim within 10 days., priority: must, quote: must be paid within 10 days }]
        out_of_scope: []
        open_questions: [How long are receipts kept?]
  - model:
      step: brd
      when: 6 years
      reply:
        summary: Pay claims sooner.
        requirements: [*pay, { text: Keep receipts for 6 years., priority: should, quote: Keep receipts for 6 years }]
        out_of_scope: []
        open_questions: []
  - model:
      step: map
      reply:
        process:
          nodes:
            - { id: a, kind: start, label: Claim made, lane: Clerk }
            - { id: b, kind: task, label: Check the claim, lane: Clerk, quote: checks each claim }
            - { id: c, kind: end, label: Paid, lane: Clerk }
          edges: [{ from: a, to: b }, { from: b, to: c }]
  - open:
      input: { title: Expense claims, notes: The clerk checks each claim. }
      files: [{ name: policy.txt, text: "Policy\n\nClaims must be paid within 10 days." }]
  - expect: { tasks: { rounds.0.review: { shown: { round: 1, open_questions: [How long are receipts kept?] } } } }
  - complete: { step: review, values: { decision: draft_again } }
    refused: notes
  - complete: { step: review, values: { decision: draft_again, notes: Keep receipts for 6 years. } }
  - expect: { tasks: { rounds.1.review: { shown: { round: 2, requirements: { $count: 2 } } } } }
  - complete: { step: review, values: { decision: send_for_approval } }
  - expect:
      actions: { publish: { state: pending, risk: high } }
      steps:
        trace.1.cite: { output: { claims: [{ source: policy.txt, paragraph: 2 }, { ok: false }] } }
        trace.2.cite: { output: { claims: [{ ok: false }, { source: Review notes }] } }
      screens: { board: { lanes: { Awaiting approval: 1 } }, requirements: { items: 1 }, maps: { items: 1 }, changes: { items: 1 } }
  - request_changes: publish
    comment: Name the scheme.
  - expect: { sent: [], model: { brd: { calls: 3, saw: { $contains: Name the scheme } } } }
  - complete: { step: review, values: { decision: draft_again, notes: Nothing else changes. } }
  - complete: { step: review, values: { decision: send_for_approval } }
  - approve: publish
  - expect:
      outcome: published
      sent:
        - operation: mail.send
          payload:
            to: projects@example.org
            body: { $contains: "Requirements: 2" }
            attachments: [{ name: Expense-claims.docx }, { name: Expense-claims.bpmn }]
      screens: { board: { lanes: { Published: 1 } } }
