skills: [write_brief]
rules:
  - id: no_repeats
    kind: iron
    rule: Make each claim once for each passage.
    check:
      invariant:
        expr: output.claims.all(a, size(output.claims.filter(b, b.text == a.text && b.paragraph == a.paragraph && b.point == a.point)) == 1)
    why: claims.md
  - id: no_guesses
    kind: golden
    rule: Do not guess. Say "probably", "presumably" or "perhaps" only where the quote does.
    check:
      invariant:
        expr: "output.claims.all(c, !c.text.matches('(?i)probably|presumably|perhaps') || c.quote.matches('(?i)probably|presumably|perhaps'))"
    why: claims.md
