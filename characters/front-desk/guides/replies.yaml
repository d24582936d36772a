skills: [draft_reply]
rules:
  - id: handbook_figures
    kind: iron
    rule: Give no number, amount or date but those of the paragraph that you cite.
    check: { numbers: { field: text, source: handbook, paragraph: paragraph } }
    why: promises.md
  - id: no_promises
    kind: golden
    rule: Promise no outcome, refund or cancellation. The team decides those.
    why: promises.md
  - id: their_language
    kind: golden
    rule: Write in the language that you are asked for, whatever that of the handbook.
    check: { invariant: { expr: "language_of(output.text, [inputs.language]) == inputs.language" } }
    why: plain_words.md
  - id: brief
    kind: golden
    rule: Keep the answer under 700 characters.
    check: { invariant: { expr: size(output.text) < 700 } }
    why: plain_words.md
