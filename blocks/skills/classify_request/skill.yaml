name: classify_request
version: 1.0.0
description: Picks a request's category from a list, and quotes the words that show it.

inputs:
  text: { title: Request, type: string, contentMediaType: text/plain, minLength: 1 }
  categories:
    title: Categories
    trusted: true
    type: array
    minItems: 2
    maxItems: 100
    items:
      type: object
      required: [id, description, examples]
      properties:
        id: { title: Id, type: string, minLength: 1, maxLength: 60 }
        description: { title: What belongs here, type: string }
        examples:
          title: Example messages
          description: Square brackets mark the words to quote. Without them, the message's first words are quoted.
          type: array
          maxItems: 10
          items: { type: string, minLength: 1 }

prompt: |
  Choose the category of the request, and quote the few words of it that show why. Copy them exactly.

  Categories:
  {%- for category in categories %}
  - {{ category.id }}{% if category.description %}: {{ category.description }}{% endif %}
  {%- endfor %}

output:
  type: object
  required: [category, quote]
  additionalProperties: false
  properties:
    category:
      title: Category
      type: string
      enum: ${{ inputs.categories.map(c, c.id) }}
    quote: { title: Words that show it, type: string, minLength: 1, maxLength: 500 }

# One of each category in turn, because a small model tends to repeat a run of equal answers.
examples: >-
  ${{ [0, 1, 2, 3, 4, 5, 6, 7, 8, 9].map(round,
        inputs.categories.filter(c, round < size(c.examples)).map(c,
          [c.examples[round]].map(text, text.matches('^[^\\[\\]]*\\[[^\\[\\]]+\\][^\\[\\]]*$')
            ? {'inputs': {'text': text.replace('[', '').replace(']', '')},
               'output': {'category': c.id, 'quote': text.split('[')[1].split(']')[0]}}
            : {'inputs': {'text': text},
               'output': {'category': c.id,
                          'quote': text.split(' ').slice(0, math.least(12, size(text.split(' ')))).join(' ')}}
          )[0])).flatten() }}

checks:
  - quote: { field: quote, source: text }

max_output_tokens: 160
