steps:
  - id: code
    title: Code the claim
    task:
      form:
        type: object
        required: [account, taxable]
        properties:
          account: { title: Account, type: string, enum: [travel, training] }
          taxable: { title: Is it taxable?, type: boolean }
    with:
      guidance: Courses and conferences count as training.

  - id: post
    title: Post to the books
    depends_on: [code]
    action: webhook.post
    with:
      endpoint: books
      body:
        account: ${{ steps.code.output.account }}
        taxable: ${{ steps.code.output.taxable }}
        lines: ${{ input.lines }}
