skills: [sort]
rules:
  - { id: short, kind: golden, rule: Keep quotes short., why: quotes.md, check: { invariant: { expr: size(output.quote) < 20 } } }
