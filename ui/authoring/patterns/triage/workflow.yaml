steps:
  - id: sort
    title: Sort the request
    model: ./skills/sort
    with:
      text: ${{ input.text }}
      teams: ${{ settings.teams }}

  # The model picks a team. Its address comes from settings.
  - id: forward
    title: Forward it to the team
    depends_on: [sort]
    action: mail.send
    risk: @risk@
    with:
      to: ${{ settings.teams.filter(t, t.id == steps.sort.output.team)[0].email }}
      subject: Request ${{ case.reference }}
      body: "${{ input.name }} wrote:\n\n${{ input.text }}"
