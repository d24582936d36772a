# A request is sorted, its reply leaves only once it is approved, and the team closes the case.
settings: { organisation: Quayside Council }
steps:
  - model: { step: classify, reply: { category: roads, quote: a large pothole } }
  - model: { step: find, reply: { detail: Mill Lane } }
  - open:
      input: { name: Kim Lee, email: kim@example.org, text: There is a large pothole on Mill Lane. }
  - expect:
      status: waiting
      actions:
        due: { state: confirmed, payload: { within: 7d } }
        reply:
          risk: medium
          payload:
            subject: "Your request to Quayside Council: Roads and street lights"
            body: { $contains: [Dear Kim Lee, highways team, within 7 days, section 3.1, AI helps], $lacks: already }
      sent: []
      reads: []
      screens: { board: { lanes: { highways team: 1 } } }
  - approve: reply
    by: staff
    refused: approve
  - pass: 30d
  - expect: { status: waiting, sent: [] }
  - edit: { step: reply, payload: { subject: Your pothole } }
  - approve: reply
  - expect:
      tasks: { work: { shown: { team: highways team, place_or_number: Mill Lane } } }
      sent: [{ operation: mail.send, payload: { to: kim@example.org, subject: Your pothole } }]
      records: { report: { $count: 1 } }
  - complete: { step: work, values: { result: dealt_with } }
  - expect: { outcome: completed, records: { report: {} } }
