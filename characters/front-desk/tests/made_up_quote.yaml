# An answer that fails its checks twice goes to a person, and so does a reply with no address.
steps:
  - model: { step: classify, reply: { category: noise, quote: the dog barks } }
  - open: { input: { name: Kim, text: Where can I get a parking permit? } }
  - expect:
      tasks: { classify: { kind: abstained } }
      model: { classify: { calls: 2 } }
  - complete: { step: classify, values: { category: parking, quote: a parking permit } }
  - expect:
      tasks: { pass_on: { kind: form, shown: { reply: { $contains: parking team } } } }
  - complete: { step: pass_on, values: { how: by_phone } }
  - expect: { outcome: completed, sent: [] }
