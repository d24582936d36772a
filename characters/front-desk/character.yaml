slug: front-desk
name: Front desk
version: 1.1.0
description: Sorts a request from the public, gives it to a team and prepares a reply, which a person approves before it is sent.
title: "${{ input.name }}: ${{ input.text }}"
# Until the request is sorted, and takes its category's. The test is that of the workflow's `start`.
deadline: "${{ mentions(input.?subject.orValue('') + ' ' + input.text, settings.danger_words.split(',')) ? '15m' : '1d' }}"

blocks:
  classify_request: "1"
  conversation: "1"
  geocoder: "1"
  internal: "1"
  mail: "1"
  records: "1"

risk:
  highest: medium
  autonomy: solo # The reply says that a person approved it, so this must not become `autopilot`.

groups:
  staff: front-desk-staff
  approvers: front-desk-approvers

input:
  type: object
  required: [name, text]
  additionalProperties: false
  properties:
    name:
      title: Name
      description: Who is asking.
      type: string
      minLength: 1
      maxLength: 100
    email:
      title: E-mail address
      description: The reply goes here. Without one, someone is asked to pass the reply on.
      type: string
      format: email
      maxLength: 254
    subject:
      title: Subject
      type: string
      maxLength: 1000
    text:
      title: Request
      description: In the person's own words.
      type: string
      contentMediaType: text/plain
      minLength: 1
      maxLength: 20000
    place:
      title: Place
      description: Where the problem is, if you know.
      type: string
      minLength: 1
      maxLength: 200
    language:
      title: Language
      description: Of the reply, if the text does not make it clear.
      type: string
      oneOf:
        - { const: en, title: English }
        - { const: de, title: German }
        - { const: fr, title: French }
        - { const: es, title: Spanish }
