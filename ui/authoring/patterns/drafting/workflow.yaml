steps:
  - id: draft
    title: Draft the letter
    model: ./skills/draft
    with:
      notes: ${{ input.notes }}
      tone: ${{ settings.tone }}

  # An approver who asks for changes gets a new draft.
  - id: send
    title: Send it
    depends_on: [draft]
    action: mail.send
    risk: @risk@
    with:
      to: ${{ input.to }}
      subject: ${{ input.subject }}
      body: "${{ steps.draft.output.body }}\n\n${{ settings.signature }}"
