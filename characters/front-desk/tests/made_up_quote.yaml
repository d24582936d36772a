# An answer that fails its checks twice goes to a person, and so does a reply with no address.
steps:
  - model: { step: classify, reply: { category: noise, quote: the dog barks } }
  - open: { input: { name: Kim, text: Where can I get a parking permit? } }
  - expect:
      tasks: { classify: { kind: abstained } }
      model: { classify: { calls: 2 } }
      screens: { board: { lanes: { Not sorted yet: 1 } } }
  - complete: { step: classify, values: { category: parking, quote: a parking permit } }
  - expect:
      tasks: { pass_on: { kind: form, shown: { reply: { $contains: parking team } } } }
  - complete: { step: pass_on, values: { how: by_phone } }
  - complete: { step: work, values: { result: dealt_with } }
  - expect: { outcome: completed, sent: [] }
