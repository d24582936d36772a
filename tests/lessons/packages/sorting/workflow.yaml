steps:
  - id: classify
    model: classify_request
    with: { text: "${{ input.text }}", categories: "${{ settings.categories }}" }
  - id: report
    depends_on: [classify]
    action: webhook.post
    with: { endpoint: nowhere, body: { category: "${{ steps.classify.output.category }}" } }
