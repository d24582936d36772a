# Closing proposes invitations and rejections. Whoever has no score gets neither.
people: { both: [recruiter-staff, recruiter-approvers] }
records:
  vacancy:
    depot:
      title: Depot manager
      criteria:
        - { id: team, title: Has led a team, weight: 3 }
        - { id: budget, title: Has managed a budget, weight: 1 }
  candidate:
    kim:
      name: Kim Lee
      email: kim@example.org
      vacancy: depot
      stage: applied
      cv: "Led twelve pickers."
      screened_for: "budget: Has managed a budget\nteam: Has led a team"
      findings: [{ criterion: team, verdict: met, quote: Led twelve pickers }, { criterion: budget, verdict: unknown }]
      score: ""
      why: ""
    max:
      name: Max Roth
      email: max@example.org
      vacancy: depot
      stage: applied
      cv: "Ran the fuel budget."
      screened_for: "budget: Has managed a budget\nteam: Has led a team"
      findings: [{ criterion: team, verdict: unknown }, { criterion: budget, verdict: met, quote: Ran the fuel budget }]
      score: ""
      why: ""
    noa:
      name: Noa Stein
      email: noa@example.org
      vacancy: depot
      stage: applied
      cv: ""
      screened_for: "budget: Has managed a budget\nteam: Has led a team"
      findings: []
      score: ""
      why: ""
steps:
  - open: { input: { request: close_shortlist, vacancy: depot } }
  - expect: { tasks: { shortlist: { shown: { ranking: [{ reference: noa }, { reference: kim, rank: 1 }, { rank: 2 }] } } } }
  - complete:
      step: shortlist
      values: { invite: [{ reference: kim, starts_at: "2030-03-01T10:00:00Z", ends_at: "2030-03-01T11:00:00Z" }] }
    by: both
  - pass: 30d
  - expect:
      sent: []
      actions: { letters.1.decline: { risk: high, review: { subject: Max Roth, evidence: [Ran the fuel budget] } } }
  - approve: decline
    by: both
    refused: helped to make
  - approve: decline
    reviewed: true
  - approve: invite
  - approve: close
  - expect:
      outcome: completed
      sent:
        - { operation: mail.send, payload: { to: max@example.org, body: { $contains: [Ran the fuel budget, 1 of 4 points] } } }
        - { operation: calendar.book, payload: { attendees: [kim@example.org] } }
      records:
        vacancy: { depot: { closed: true } }
        candidate: { kim: { stage: invited }, max: { stage: declined }, noa: { stage: applied } }
