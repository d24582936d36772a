steps:
  - id: known
    tool: records.get
    with: { type: supplier, key: "${{ input.supplier }}" }
  - id: pay
    depends_on: [known]
    action: webhook.post
    with: { endpoint: books, body: { amount: "${{ input.amount }}" } }
    risk:
      - when: ${{ steps.known.output.?values.?iban.orValue('') == '' }}
        to: high
        because: Its bank details are unknown.
