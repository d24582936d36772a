steps:
  - id: post
    title: Post the invoice
    action: webhook.post
    risk: [{ when: "${{ payload.body.total > 50000 }}", to: critical, because: The total is above 50000. }]
    with: { endpoint: books, body: { total: "${{ input.total }}" } }
