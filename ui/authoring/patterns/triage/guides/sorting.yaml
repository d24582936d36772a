skills: [sort]
rules:
  - id: own_words
    kind: iron
    rule: Copy the quote exactly from the request.
    check: { quote: { field: quote, source: text } }
    why: quotes.md
