steps:
  - id: classify
    title: Sort the request
    model: classify_request
    with:
      text: ${{ input.text }}
      categories: ${{ settings.categories }}

  # The model chooses a category. Every word of the reply but the name comes from settings.
  - id: reply
    title: Reply to the sender
    depends_on: [classify]
    action: files.send_mail
    with:
      to: ${{ input.email }}
      subject: >-
        Your request to ${{ settings.organisation }}:
        ${{ settings.categories.filter(c, c.id == steps.classify.output.category)[0].label }}
      body: >-
        ${{ render('reply.txt', {
          'name': input.name,
          'organisation': settings.organisation,
          'category': settings.categories.filter(c, c.id == steps.classify.output.category)[0],
          'reference': case.id
        }) }}
