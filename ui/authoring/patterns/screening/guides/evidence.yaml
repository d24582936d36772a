skills: [assess]
rules:
  - id: own_words
    kind: iron
    rule: Copy each quote exactly from the application.
    check: { quote: { field: findings.*.quote, source: application } }
    why: evidence.md
