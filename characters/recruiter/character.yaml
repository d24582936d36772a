slug: recruiter
name: Recruiter
version: 1.2.0
description: Drafts a vacancy's rubric, finds the evidence in each CV and ranks by it. People decide who is invited or declined.
title: >-
  ${{ (input.?request.orValue('application') == 'application'
      ? input.?name.orValue(size(case.files) > 0 ? case.files[0].name : 'Application')
      : {'new_vacancy': 'New vacancy', 'existing_description': 'New vacancy',
         'rank_again': 'Rank again', 'close_shortlist': 'Close the shortlist'}[input.request])
    + (has(input.vacancy) ? ': ' + input.vacancy : has(input.subject) ? ': ' + input.subject : '') }}

blocks:
  calendar: "1"
  document_text: "1"
  draft_jd: "1"
  internal: "1.1"
  mail: "1"
  pii_redact: "1.1"
  records: "1.1"
  rubric_rank: "1"
  screen_cv: "1"

risk:
  highest: high
  autonomy: solo # The letters say that a person decided.

groups:
  staff: recruiter-staff
  approvers: recruiter-approvers

input:
  type: object
  additionalProperties: false
  if: { properties: { request: { const: application } } }
  else: { required: [vacancy] }
  properties:
    request:
      title: What is this?
      description: An application, unless you say otherwise.
      type: string
      enum: [application, new_vacancy, existing_description, rank_again, close_shortlist]
    vacancy:
      title: Vacancy
      description: Its short key, such as depot-manager.
      type: string
      pattern: "^[a-z0-9][a-z0-9-]{0,59}$"
    name: { title: Candidate's name, description: Otherwise it is read from the CV., type: string, minLength: 1, maxLength: 100 }
    email: { title: Candidate's e-mail address, description: Otherwise it is read from the CV., type: string, format: email, maxLength: 254 }
    subject: { title: Subject, description: Of a mail. It can name the vacancy., type: string, maxLength: 1000 }
    text:
      title: CV, notes or description
      description: Paste it here, or leave this empty and attach it.
      type: string
      contentMediaType: text/plain
      minLength: 1
      maxLength: 50000
