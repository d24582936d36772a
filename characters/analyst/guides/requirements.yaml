skills: [draft_brd]
rules:
  - id: no_repeats
    kind: iron
    rule: State each requirement once.
    check: { invariant: { expr: "output.requirements.all(a, size(output.requirements.filter(b, b.text == a.text)) == 1)" } }
    why: requirements.md
  - id: testable
    kind: golden
    rule: Word each requirement so that it can be tested, without "user-friendly", "intuitive", "as appropriate" or "etc".
    check:
      invariant:
        expr: "output.requirements.all(r, !r.text.matches('(?i)user.friendly|intuitive|as appropriate|\\\\betc\\\\b'))"
    why: requirements.md
  - id: need_not_design
    kind: golden
    rule: Say what is needed, and not how to build it.
    why: requirements.md
