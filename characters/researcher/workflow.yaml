steps:
  - id: plan
    title: Plan the research
    when: ${{ input.request == 'question' }}
    model: research_plan
    with:
      question: ${{ input.question }}

  - id: accept
    title: Accept the plan
    depends_on: [plan]
    task:
      form:
        type: object
        required: [decision]
        properties:
          decision:
            title: Where to search
            description: Once a passage of another case is found, only those who may read that case can see this one.
            type: string
            enum: [the_library, the_library_and_my_cases, drop_the_question]
          searches:
            title: Other searches
            description: If you give any, they replace those of the plan.
            type: array
            maxItems: 12
            items: { type: string, minLength: 1, maxLength: 100 }
    with:
      plan: "${{ steps.plan.output.points.map(p, {'point': p.question, 'searches': p.searches.join('; ')}) }}"

  - id: dropped
    title: Drop the question
    depends_on: [accept]
    when: ${{ steps.accept.output.decision == 'drop_the_question' }}
    end: dropped

  - id: agreed
    title: Take the accepted plan
    depends_on: [accept]
    when: ${{ steps.accept.output.decision != 'drop_the_question' }}
    set:
      points: "${{ lists.range(size(steps.plan.output.points)).map(i, {'point': i + 1, 'question': steps.plan.output.points[i].question}) }}"
      searches: >-
        ${{ size(steps.accept.output.?searches.orValue([])) > 0 ? steps.accept.output.searches
          : steps.plan.output.points.map(p, p.searches).flatten() }}

  - id: search
    title: Search the documents
    depends_on: [agreed]
    tool: sources.search
    with:
      queries: ${{ steps.agreed.output.searches }}
      records: document
      cases: ${{ steps.accept.output.decision == 'the_library_and_my_cases' }}
      except: ${{ settings.never_search }}
      limit: ${{ settings.passages }}

  - id: write
    title: Write the brief
    depends_on: [search]
    when: ${{ size(steps.search.output.passages) > 0 }}
    model: write_brief
    with:
      points: ${{ steps.agreed.output.points }}
      passages: ${{ steps.search.output.text }}

  - id: cited
    title: Check each quote
    depends_on: [write]
    tool: cite_sources.check
    with:
      source: ${{ steps.search.output.text }}
      claims: ${{ steps.write.output.claims }}

  - id: figures
    title: Check each figure
    depends_on: [write]
    tool: check_numbers.check
    with:
      source: ${{ steps.search.output.text }}
      claims: ${{ steps.write.output.claims }}

  - id: findings
    title: Keep the claims that passed
    depends_on: [search, write, cited, figures]
    trigger_rule: none_failed_min_one_success
    set:
      claims: >-
        ${{ !has(steps.write.output) ? [] : lists.range(size(steps.write.output.claims))
          .filter(i, steps.cited.output.claims[i].ok && steps.figures.output.claims[i].ok)
          .map(i, steps.write.output.claims[i])
          .map(c, {
            'point': c.point, 'text': c.text, 'quote': c.quote,
            'source': render('source.txt', {'passage': steps.search.output.passages[c.paragraph - 1]}).trim()
          }) }}

  # Code says what has no answer, so that a model cannot talk round it.
  - id: brief
    title: Put the brief together
    depends_on: [findings]
    set:
      answers: >-
        ${{ steps.agreed.output.points.map(p, {
          'question': p.question,
          'answer': steps.findings.output.claims.exists(c, c.point == p.point)
            ? steps.findings.output.claims.filter(c, c.point == p.point).map(c, c.text + ' (' + c.source + ')').join('\n')
            : 'The sources that were searched have no answer to this.'
        }) }}
      result: >-
        ${{ size(steps.findings.output.claims) == 0 ? 'No answer'
          : steps.agreed.output.points.all(p, steps.findings.output.claims.exists(c, c.point == p.point)) ? 'Answered' : 'Partly answered' }}

  - id: docx
    title: Write the document
    depends_on: [brief]
    tool: document_write.docx
    with:
      name: Brief ${{ case.reference }}
      title: Research brief
      subtitle: ${{ steps.brief.output.result }} · ${{ settings.organisation }} · ${{ case.reference }}
      paper: ${{ settings.paper }}
      parts: >-
        ${{ [{'text': input.question}]
          + steps.agreed.output.points.map(p, [{'subheading': p.question}]
            + (steps.findings.output.claims.exists(c, c.point == p.point)
              ? steps.findings.output.claims.filter(c, c.point == p.point)
                .map(c, [{'text': c.text}, {'quote': '“' + c.quote + '” (' + c.source + ')'}]).flatten()
              : [{'text': steps.brief.output.answers[p.point - 1].answer}])).flatten()
          + [{'subheading': 'What was searched'},
             {'text': 'Documents: ' + string(steps.search.output.searched) + '. Passages read: ' + string(size(steps.search.output.passages)) + '.'},
             {'bullets': steps.agreed.output.searches}] }}

  - id: send
    title: Send the brief
    depends_on: [docx]
    when: ${{ has(input.send_to) }}
    action: mail.send
    risk:
      - when: ${{ true }}
        to: high
        because: It quotes documents that its recipient may have no right to read.
    with:
      to: ${{ input.send_to }}
      subject: Research brief ${{ case.reference }}
      body: "${{ render('brief.txt', {'answers': steps.brief.output.answers, 'organisation': settings.organisation}) }}"
      attachments: ["${{ steps.docx.output.file }}"]

  - id: answered
    title: Close as answered
    depends_on: [docx, send]
    trigger_rule: none_failed_min_one_success
    when: ${{ steps.brief.output.result == 'Answered' }}
    end: answered

  - id: partly_answered
    title: Close as partly answered
    depends_on: [docx, send]
    trigger_rule: none_failed_min_one_success
    when: ${{ steps.brief.output.result == 'Partly answered' }}
    end: partly_answered

  - id: no_answer
    title: Close without an answer
    depends_on: [docx, send]
    trigger_rule: none_failed_min_one_success
    when: ${{ steps.brief.output.result == 'No answer' }}
    end: no_answer

  - id: no_files
    title: Close, since no file came
    when: ${{ input.request == 'files_for_the_library' && size(case.files) == 0 }}
    end: no_files

  - id: library
    title: Add to the library
    when: ${{ input.request == 'files_for_the_library' }}
    each:
      items: ${{ case.files }}
      as: file
      max: 50
      steps:
        - id: read
          title: Read a file
          tool: document_text.read
          with: { file: "${{ file }}" }

        - id: shelve
          title: Put its text in the library
          depends_on: [read]
          action: records.put
          risk:
            - when: ${{ true }}
              to: medium
              because: Everyone who may ask a question can then read it.
            - when: ${{ size(steps.read.output.hidden) > 0 }}
              to: high
              because: The file has hidden text, which is left out.
          with:
            type: document
            key: ${{ file.name }} # A new edition replaces the old.
            values: { title: "${{ file.name }}", text: "${{ steps.read.output.text }}" }
