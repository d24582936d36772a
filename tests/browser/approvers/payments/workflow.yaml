steps:
  - id: post
    title: Post the invoice
    action: webhook.post
    risk:
      - { when: "${{ payload.body.total > 1000 }}", to: high, because: The total is above 1000. }
      - { when: "${{ payload.body.total > 50000 }}", to: critical, because: The total is above 50000. }
    review:
      subject: ${{ input.supplier }}
      reason: The invoice is due this week.
      evidence: [Order 4471 was delivered in full.]
    with:
      endpoint: books
      body:
        supplier: ${{ input.supplier }}
        total: ${{ input.total }}
        lines:
          - { item: Cable, quantity: 3, account: "0410" }
          - { item: Lamp, quantity: 12, account: "0420" }
