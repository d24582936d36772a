slug: surveys
name: Surveys
version: 1.0.0
description: Has each site of a list checked, while it waits for the requester's reply.
title: ${{ input.title }}
blocks: { webhook: "1" }
risk: { highest: medium, autonomy: paired }
groups: { staff: finance, approvers: controllers }
input:
  type: object
  required: [title, sites]
  properties:
    title: { type: string }
    sites: { type: array, items: { type: integer } }
