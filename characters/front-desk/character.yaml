slug: front-desk
name: Front desk
version: 1.0.0
description: Sorts a request from the public and prepares a reply, which a person approves before it is sent.
title: "${{ input.name }}: ${{ input.text }}"

blocks:
  classify_request: "1"
  conversation: "1"
  mail: "1"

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
    text:
      title: Request
      description: In the person's own words.
      type: string
      contentMediaType: text/plain
      minLength: 1
      maxLength: 20000
