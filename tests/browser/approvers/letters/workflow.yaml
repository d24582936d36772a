steps:
  - { id: sort, title: Sort the letter, model: ./skills/sort, with: { letter: "${{ input.letter }}" } }
  - id: pass_on
    depends_on: [sort]
    action: webhook.post
    with: { endpoint: books, body: { note: "They write that ${{ steps.sort.output.quote }}." } }
