skills: [draft]
rules:
  - id: real_figures
    kind: iron
    rule: Give only numbers, amounts and dates that are in the notes.
    check: { numbers: { field: body, source: notes } }
    why: letters.md
  - id: brief
    kind: golden
    rule: Keep the letter under 1,500 characters.
    check: { invariant: { expr: size(output.body) < 1500 } }
    why: letters.md
