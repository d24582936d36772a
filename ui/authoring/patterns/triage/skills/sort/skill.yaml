name: sort
version: 0.1.0
description: Picks the team for a request, and quotes the words that show it.
@if masked@mask: always

inputs:
  text: { title: Request, type: string }
  teams: { type: array, trusted: true }

prompt: |
  Pick the team for the request, and copy the few words of it that show why.
  {%- for team in teams %}
  - {{ team.id }}: {{ team.handles }}
  {%- endfor %}

output:
  type: object
  required: [team, quote]
  additionalProperties: false
  properties:
    team: { title: Team, type: string, enum: "${{ inputs.teams.map(t, t.id) }}" }
    quote: { title: Words that show it, type: string, minLength: 1, maxLength: 300 }

max_output_tokens: 160
