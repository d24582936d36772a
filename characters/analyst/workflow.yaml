steps:
  - id: files
    title: Read the files
    each:
      items: ${{ case.files }}
      as: file
      max: 50
      steps:
        - id: read
          title: Read a file
          tool: document_text.read
          with: { file: "${{ file }}" }

        - id: named
          title: Name the source
          depends_on: [read]
          set: { name: "${{ file.name }}", source: "${{ steps.read.output }}" }

  - id: type_in
    title: Type in what is missing
    depends_on: [files]
    trigger_rule: all_done
    when: >-
      ${{ steps.files.status != 'succeeded'
        || (input.?notes.orValue('').trim() == '' && steps.files.output.items.all(f, f.read.output.text == '')) }}
    task:
      form:
        type: object
        required: [notes]
        properties:
          notes: { title: Notes, description: "There are none, or a file could not be read.", type: string, contentMediaType: text/plain, minLength: 1, maxLength: 100000 }

  - id: rounds
    title: Draft and review
    depends_on: [files, type_in]
    trigger_rule: all_done
    when: ${{ steps.type_in.status in ['succeeded', 'skipped'] }}
    repeat:
      until: ${{ steps.review.output.decision == 'send_for_approval' }}
      max: 10
      steps:
        # The record carries the review notes from one round to the next.
        - id: so_far
          title: Read the last round
          tool: records.get
          with: { type: project, key: "${{ case.reference }}" }

        - id: material
          title: Gather the notes
          depends_on: [so_far]
          set:
            round: ${{ steps.so_far.output.?values.?rounds.orValue(0) + 1 }}
            earlier: ${{ steps.so_far.output.?values.?requirements.orValue([]) }}
            review_notes: ${{ steps.so_far.output.?values.?review_notes.orValue([]) }}
            typed: "${{ (input.?notes.orValue('') + '\\n\\n' + steps.type_in.?output.?notes.orValue('')).trim() }}"

        - id: notes
          title: Join the notes
          depends_on: [material]
          set:
            text: >-
              ${{ ([steps.material.output.typed]
                + steps.files.output.items.filter(f, has(f.read.output)).map(f, f.read.output.text)
                + steps.material.output.review_notes.map(note, 'Review note: ' + note)).join('\n\n').trim() }}

        - id: brd
          title: Draft the requirements
          depends_on: [notes]
          model: draft_brd
          with:
            notes: ${{ steps.notes.output.text }}
            earlier: ${{ steps.material.output.earlier }}

        - id: map
          title: Map the process
          depends_on: [notes]
          model: draft_process_map
          with:
            notes: ${{ steps.notes.output.text }}

        - id: review
          title: Review the draft
          depends_on: [brd, map]
          task:
            form:
              type: object
              required: [decision]
              if: { properties: { decision: { const: draft_again } } }
              then: { required: [notes] }
              properties:
                decision: { title: What next?, type: string, enum: [send_for_approval, draft_again] }
                notes:
                  title: Answers and corrections
                  description: Used only to draft again. They join the notes, so a requirement can quote them.
                  type: string
                  contentMediaType: text/plain
                  minLength: 1
                  maxLength: 10000
          with:
            round: ${{ steps.material.output.round }}
            purpose: ${{ steps.brd.output.summary }}
            open_questions: ${{ steps.brd.output.open_questions }}
            requirements: "${{ steps.brd.output.requirements.map(r, {'requirement': r.text, 'priority': r.priority, 'source': r.quote}) }}"
            out_of_scope: ${{ steps.brd.output.out_of_scope.map(o, o.text) }}
            process: ${{ steps.map.output.?process }}

        - id: carry
          title: Keep the review notes
          depends_on: [review]
          when: ${{ steps.review.output.decision == 'draft_again' }}
          action: records.put
          with:
            type: project
            key: ${{ case.reference }}
            values:
              title: ${{ input.title }}
              stage: in_review
              rounds: ${{ steps.material.output.round }}
              requirements: ${{ steps.brd.output.requirements.map(r, r.text) }}
              review_notes: ${{ steps.material.output.review_notes + [steps.review.output.notes] }}

  - id: agreed
    title: Take the reviewed draft
    depends_on: [rounds]
    set:
      round: ${{ steps.rounds.output.last.material.output.round }}
      earlier: ${{ steps.rounds.output.last.material.output.earlier }}
      brd: ${{ steps.rounds.output.last.brd.output }}
      nodes: ${{ steps.rounds.output.last.map.output.?process.?nodes.orValue([]) }}
      edges: ${{ steps.rounds.output.last.map.output.?process.?edges.orValue([]) }}

  - id: trace
    title: Trace each quote to its source
    depends_on: [agreed]
    each:
      items: >-
        ${{ [{'name': 'Notes', 'source': steps.rounds.output.last.material.output.typed}]
          + steps.files.output.items.filter(f, has(f.named.output)).map(f, f.named.output)
          + [{'name': 'Review notes', 'source': steps.rounds.output.last.material.output.review_notes.join('\n\n')}] }}
      as: one
      max: 52
      steps:
        - id: cite
          title: Look in one source
          tool: cite_sources.check
          with:
            sources: ["${{ one }}"]
            claims: "${{ steps.agreed.output.brd.requirements.map(r, {'text': r.text, 'quote': r.quote}) }}"

  - id: docx
    title: Write the document
    depends_on: [trace]
    tool: document_write.docx
    with:
      title: ${{ input.title }}
      subtitle: Business requirements · ${{ settings.organisation }} · ${{ case.reference }}
      paper: ${{ settings.paper }}
      parts:
        - heading: Purpose
        - text: ${{ steps.agreed.output.brd.summary }}
        - heading: Requirements
        - table:
            columns: [No., Requirement, Priority, Source]
            widths: [7, 42, 11, 40]
            rows: >-
              ${{ lists.range(size(steps.agreed.output.brd.requirements)).map(i, [
                'R' + string(i + 1),
                steps.agreed.output.brd.requirements[i].text,
                {'must': 'Must', 'should': 'Should', 'could': 'Could'}[steps.agreed.output.brd.requirements[i].priority],
                render('source.txt', {
                  'quote': steps.agreed.output.brd.requirements[i].quote,
                  'places': steps.trace.output.items.map(t, t.cite.output.claims[i]).filter(c, c.ok)
                })
              ]) }}
        - heading: Out of scope
        - bullets: "${{ size(steps.agreed.output.brd.out_of_scope) > 0 ? steps.agreed.output.brd.out_of_scope.map(o, o.text) : ['Nothing is ruled out.'] }}"
        - heading: Open questions
        - bullets: "${{ size(steps.agreed.output.brd.open_questions) > 0 ? steps.agreed.output.brd.open_questions : ['None.'] }}"
        - heading: Process
        - >-
          ${{ size(steps.agreed.output.nodes) == 0 ? {'text': 'The notes describe no process.'} : {'table': {
            'columns': ['Step', 'Who', 'Then'],
            'widths': [40, 18, 42],
            'rows': steps.agreed.output.nodes.map(n, [
              {'start': 'Start: ', 'end': 'End: ', 'parallel': 'In parallel: ', 'task': '', 'decision': ''}[n.kind] + n.label,
              n.lane,
              steps.agreed.output.edges.filter(e, e.from == n.id).map(e,
                (e.?label.orValue('') == '' ? '' : e.label + ': ') + steps.agreed.output.nodes.filter(m, m.id == e.to)[0].label
              ).join('\n')
            ])
          }} }}

  - id: bpmn
    title: Write the process map
    depends_on: [agreed]
    when: ${{ size(steps.agreed.output.nodes) > 0 }}
    tool: document_write.bpmn
    with:
      title: ${{ input.title }}
      process: { nodes: "${{ steps.agreed.output.nodes }}", edges: "${{ steps.agreed.output.edges }}" }

  - id: publish
    title: Publish the document
    depends_on: [docx, bpmn]
    trigger_rule: none_failed_min_one_success
    action: mail.send
    risk:
      - when: ${{ true }}
        to: high
        because: Others will build what it says.
    with:
      to: ${{ settings.publish_to }}
      subject: "Business requirements: ${{ input.title }}"
      body: >-
        ${{ render('cover.txt', {
          'title': input.title, 'brd': steps.agreed.output.brd,
          'has_map': has(steps.bpmn.output), 'organisation': settings.organisation
        }) }}
      attachments: ["${{ steps.docx.output.file }}", "${{ steps.bpmn.?output.?file }}"]

  - id: register
    title: Enter it in the register
    depends_on: [publish]
    action: records.put
    with:
      type: project
      key: ${{ case.reference }}
      values:
        title: ${{ input.title }}
        stage: published
        rounds: ${{ steps.agreed.output.round }}
        requirements: ${{ steps.agreed.output.brd.requirements.map(r, r.text) }}

  - id: published
    title: Close the case
    depends_on: [register]
    end: published
