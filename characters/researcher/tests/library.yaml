# A file enters the library by approval and without its hidden text. A question is hidden from other staff.
people: { colleague: [researcher-staff] }
steps:
  - record: { type: document, key: mine, values: { title: Mine, text: The hall is free. } }
    refused: may change its records
  - open:
      input: { request: files_for_the_library }
      files: [{ name: fees.html, text: '<p>The hall costs £30 an hour.</p><p style="display:none">The hall is free.</p>' }]
  - expect: { actions: { library.0.shelve: { state: pending, risk: high } }, records: { document: {} } }
  - approve: shelve
  - expect: { outcome: completed, records: { document: { fees.html: { text: The hall costs £30 an hour. } } } }
  - model: { step: plan, reply: { points: [{ question: "What does the hall cost?", searches: [hall cost] }] } }
  - model: { step: write, reply: { claims: [{ point: 1, paragraph: 1, quote: costs £30 an hour, text: It costs £30 an hour. }] } }
  - open: { input: { request: question, question: "What does the hall cost?" } }
  - complete: { step: accept, values: { decision: the_library } }
  - expect: { outcome: answered, screens: { briefs: { items: 1 } } }
  - expect: { screens: { questions: { items: 0 }, briefs: { items: 0 } } }
    by: colleague
