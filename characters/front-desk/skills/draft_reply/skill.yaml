name: draft_reply
version: 1.0.0
description: Answers a request in the sender's language, from one paragraph of the handbook.

inputs:
  request: { title: Request, type: string, contentMediaType: text/plain, minLength: 1 }
  handbook: { title: Handbook, type: document }
  language: { title: Language, type: string, pattern: "^[a-z]{2}$" }

prompt: |
  You write for a front desk. Choose the paragraph of the handbook that best answers the request, and copy the
  words of it that do. Then answer in two or three sentences, with no greeting and no signature.
  Write the answer in the language whose ISO 639-1 code is given as the language.

output:
  type: object
  required: [paragraph, quote, text]
  additionalProperties: false
  properties:
    paragraph: { title: Paragraph of the handbook, description: Counted from 1., type: integer, minimum: 1 }
    quote: { title: Its words that answer, type: string, minLength: 1, maxLength: 500 }
    text:
      title: Answer
      description: In the sender's language. Give up on this step, and the reply is the usual letter alone.
      type: string
      contentMediaType: text/plain
      minLength: 1
      maxLength: 2000

checks:
  - quote: { field: quote, source: handbook, paragraph: paragraph }

max_output_tokens: 500
pass_mark: 80
