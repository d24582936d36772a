steps:
  - id: read
    title: Read the application
    tool: document_text.read
    with:
      file: ${{ case.files[0] }}

  - id: assess
    title: Find the evidence
    depends_on: [read]
    model: ./skills/assess
    with:
      application: ${{ steps.read.output }}
      criteria: ${{ settings.criteria }}

  # The model finds evidence. It never accepts or declines anyone.
  - id: decide
    title: Decide
    depends_on: [assess]
    task:
      form:
        type: object
        required: [decision]
        properties:
          decision: { title: Decision, type: string, enum: [accept, decline] }
    with:
      evidence: ${{ steps.assess.output.findings }}
      no_evidence_for: ${{ settings.criteria.filter(c, !steps.assess.output.findings.exists(f, f.criterion == c)) }}

  - id: tell
    title: Tell the applicant
    depends_on: [decide]
    action: mail.send
    risk: @risk@
    with:
      to: ${{ input.email }}
      subject: Your application ${{ case.reference }}
      body: >-
        ${{ render('decision.txt', { 'name': input.name, 'accepted': steps.decide.output.decision == 'accept' }) }}
