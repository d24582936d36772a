steps:
  - id: classify
    title: Sort the request
    model: classify_request
    with:
      text: ${{ input.text }}
      categories: ${{ settings.categories }}

  # The model chooses a category. Every word of the reply but the name comes from settings.
  - id: draft
    title: Put the reply together
    depends_on: [classify]
    set:
      subject: >-
        Your request to ${{ settings.organisation }}:
        ${{ settings.categories.filter(c, c.id == steps.classify.output.category)[0].label }}
      text: >-
        ${{ render('reply.txt', {
          'name': input.name,
          'organisation': settings.organisation,
          'category': settings.categories.filter(c, c.id == steps.classify.output.category)[0],
          'reference': case.reference,
          'says_ai_helps': case.channel == ''
        }) }}

  - id: reply
    title: Reply by mail
    depends_on: [draft]
    when: ${{ case.channel == '' && has(input.email) }}
    action: mail.send
    with:
      to: ${{ input.email }}
      subject: ${{ steps.draft.output.subject }}
      body: ${{ steps.draft.output.text }}

  - id: answer
    title: Reply where they wrote
    depends_on: [draft]
    when: ${{ case.channel != '' }}
    action: conversation.reply
    with:
      text: ${{ steps.draft.output.text }}

  - id: pass_on
    title: Pass the reply on
    depends_on: [draft]
    when: ${{ case.channel == '' && !has(input.email) }}
    task:
      form:
        type: object
        required: [how]
        properties:
          how: { title: How they were told, type: string, enum: [in_person, by_phone, by_post] }
    with:
      reply: ${{ steps.draft.output.text }}
