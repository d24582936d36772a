# A request is sorted, and its reply leaves only once it is approved.
settings: { organisation: Quayside Council }
steps:
  - model: { step: classify, reply: { category: roads, quote: a large pothole } }
  - open:
      input: { name: Kim Lee, email: kim@example.org, text: There is a large pothole on Mill Lane. }
  - expect:
      status: waiting
      actions:
        reply:
          risk: medium
          payload:
            subject: "Your request to Quayside Council: Roads and street lights"
            body: { $contains: [Dear Kim Lee, highways team, AI helps] }
      sent: []
      screens: { board: { lanes: { highways team: 1 } } }
  - approve: reply
    by: staff
    refused: approve
  - pass: 30d
  - expect: { status: waiting, sent: [] }
  - edit: { step: reply, payload: { subject: Your pothole } }
  - approve: reply
  - expect:
      outcome: completed
      sent: [{ operation: mail.send, payload: { to: kim@example.org, subject: Your pothole } }]
