name: find_detail
version: 1.0.0
description: Copies the words of a request that say where the problem is, or that give a reference number.

inputs:
  text: { title: Request, type: string, contentMediaType: text/plain, minLength: 1 }
  wanted: { title: What to find, type: string, enum: [place, reference] }

prompt: |
  Copy from the text the few words that give what is wanted. If it does not give that, answer {}.
  - place: a street, an address or a named place. "Here", "outside" and "next door" are no place.
  - reference: an account, bill or ticket number. An amount or a date is no such number.

output:
  type: object
  additionalProperties: false
  properties:
    detail:
      title: Words that give it
      description: Copy them from the request. Leave this empty if they are not there, and the sender will be asked.
      type: string
      minLength: 1
      maxLength: 200

examples:
  - { inputs: { wanted: place, text: A sofa has been lying at 40 Orchard Way since Sunday. }, output: { detail: 40 Orchard Way } }
  - { inputs: { wanted: place, text: Our bin was not emptied this morning. }, output: {} }
  - { inputs: { wanted: reference, text: My bill for account 4471902 seems too high. }, output: { detail: "4471902" } }
  - { inputs: { wanted: reference, text: I paid 120 pounds on 3 May and still got a reminder. }, output: {} }
  - { inputs: { wanted: place, text: Die Ampel am Marktplatz ist ausgefallen. }, output: { detail: Marktplatz } }
  - { inputs: { wanted: place, text: The people next door play loud music every night. }, output: {} }

checks:
  - quote: { field: detail, source: text }

max_output_tokens: 80
