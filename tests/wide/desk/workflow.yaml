steps:
  - id: read
    when: ${{ size(case.files) > 0 }}
    tool: document_text.read
    with: { file: "${{ case.files[0] }}" }

  - id: answer
    when: ${{ case.channel != '' }}
    action: conversation.reply
    with: { text: Thank you. We will look into it. }
