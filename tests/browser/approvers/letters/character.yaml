slug: letters
name: Letters
version: 1.0.0
description: Has the model quote a letter, and passes the quote on.
blocks: { webhook: "1" }
risk: { highest: medium, autonomy: paired }
groups: { staff: finance, approvers: controllers }
input: { type: object }
