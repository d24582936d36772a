# Without a process there is no BPMN file. A vague requirement warns the approver, who cannot be its reviewer.
people: { max: [analyst-staff, analyst-approvers] }
steps:
  - model: { step: map, reply: {} }
  - model:
      step: brd
      reply: { summary: A form., requirements: [{ text: "The form takes photos, scans etc.", priority: should, quote: form should take photos }], out_of_scope: [], open_questions: [] }
  - open: { input: { title: Claims, notes: The form should take photos. } }
  - complete: { step: review, values: { decision: send_for_approval } }
    by: max
  - expect: { actions: { publish: { warnings: { $count: 1 }, payload: { attachments: [{ name: Claims.docx }] } } } }
  - approve: publish
    by: max
    comment: It is clear enough.
    refused: approve
  - reject: publish
    comment: It cannot be tested.
  - expect: { outcome: rejected, sent: [], screens: { board: { lanes: { Not published: 1 } }, maps: { items: 0, left_out: 0 } } }
