steps:
  # The vacancy, for every request but those that make one.
  - id: lookup
    title: Look the vacancy up
    when: ${{ !(input.request in ['new_vacancy', 'existing_description']) }}
    tool: records.get
    with: { type: vacancy, key: "${{ input.vacancy }}" }

  - id: which
    title: Name an approved vacancy
    depends_on: [lookup]
    when: ${{ !steps.lookup.output.found }}
    task:
      form:
        type: object
        required: [vacancy]
        properties:
          vacancy: { title: Vacancy, description: "Correct the key, or give it again once the vacancy is approved.", type: string, minLength: 1, maxLength: 60 }
    with:
      not_found: ${{ input.vacancy }}

  - id: vacancy
    title: Read the rubric
    depends_on: [lookup, which]
    trigger_rule: none_failed_min_one_success
    tool: records.get
    with:
      type: vacancy
      key: "${{ has(steps.which.output) ? steps.which.output.vacancy : input.vacancy }}"

  - id: rubric
    title: Note the criteria
    depends_on: [vacancy]
    set:
      asked: "${{ steps.vacancy.output.values.criteria.map(c, {'id': c.id, 'title': c.title}) }}"
      # Findings hold for as long as this stays the same. Weights and order are no part of it.
      wording: "${{ steps.vacancy.output.values.criteria.map(c, c.id + ': ' + c.title).sort().join('\\n') }}"

  # An application is listed before its CV is read, so one that cannot be read is on the ranking too.
  - id: earlier
    title: Look for an earlier application
    depends_on: [rubric]
    when: ${{ input.request == 'application' }}
    tool: records.find
    with:
      type: candidate
      field: application
      equals: ${{ steps.vacancy.output.key }} ${{ input.email.lowerAscii() }}

  - id: duplicate
    title: Choose between two applications
    depends_on: [earlier]
    when: ${{ size(steps.earlier.output.items) > 0 }}
    task:
      form:
        type: object
        required: [keep]
        properties:
          keep: { title: Which one counts?, type: string, enum: [this_one, the_earlier_one] }
    with:
      earlier_name: ${{ steps.earlier.output.items[0].values.name }}
      earlier_reference: ${{ steps.earlier.output.items[0].key }}
      earlier_stage: ${{ steps.earlier.output.items[0].values.stage }}

  - id: keep_earlier
    title: Keep the earlier application
    depends_on: [duplicate]
    when: ${{ steps.duplicate.output.keep == 'the_earlier_one' }}
    end: duplicate

  - id: late
    title: Decide on a late application
    depends_on: [earlier]
    when: ${{ size(steps.earlier.output.items) == 0 && steps.vacancy.output.values.?closed.orValue(false) }}
    task:
      form:
        type: object
        required: [decision]
        properties:
          decision: { title: The shortlist is closed, type: string, enum: [consider_it, too_late] }
    with:
      vacancy: ${{ steps.vacancy.output.values.title }}

  - id: too_late
    title: Say that it came too late
    depends_on: [late]
    when: ${{ steps.late.output.decision == 'too_late' }}
    action: mail.send
    risk: high
    with:
      to: ${{ input.email }}
      subject: "Your application: ${{ steps.vacancy.output.values.title }}"
      body: >-
        ${{ render('late.txt', {
          'name': input.name, 'job': steps.vacancy.output.values.title, 'organisation': settings.organisation
        }) }}
    review:
      subject: ${{ input.name }}
      reason: Applied after the shortlist was closed.
      evidence: ["${{ steps.vacancy.output.values.title }}"]

  - id: register
    title: List the candidate
    depends_on: [earlier, duplicate, late]
    trigger_rule: none_failed_min_one_success
    when: >-
      ${{ steps.duplicate.?output.?keep.orValue('') != 'the_earlier_one'
        && steps.late.?output.?decision.orValue('') != 'too_late' }}
    action: records.put
    with:
      type: candidate
      key: "${{ size(steps.earlier.output.items) > 0 ? steps.earlier.output.items[0].key : case.reference }}"
      values:
        vacancy: ${{ steps.vacancy.output.key }}
        application: ${{ steps.vacancy.output.key }} ${{ input.email.lowerAscii() }}
        name: ${{ input.name }}
        email: ${{ input.email }}
        stage: "${{ size(steps.earlier.output.items) > 0 ? steps.earlier.output.items[0].values.stage : 'applied' }}"
        cv: ""
        screened_for: ""
        findings: []
        score: ""
        must_haves: open
        why: The CV has not been read yet.
        explanation: ""

  # The text of a CV, of notes or of a description.
  - id: source
    title: Take the text
    depends_on: [register]
    trigger_rule: all_done
    when: ${{ steps.register.status == 'succeeded' || input.request in ['new_vacancy', 'existing_description'] }}
    set:
      pasted: ${{ input.?text.orValue('') }}

  - id: files
    title: Read the files
    depends_on: [source]
    each:
      items: ${{ case.files }}
      as: file
      max: 20
      steps:
        - id: read
          title: Read a file
          tool: document_text.read
          with: { file: "${{ file }}" }

  - id: seen
    title: Gather the visible text
    depends_on: [files]
    trigger_rule: all_done
    when: ${{ steps.source.status == 'succeeded' }}
    set:
      text: >-
        ${{ ([steps.source.output.pasted] + steps.files.output.items.map(f, f.read.?output.?text.orValue('')))
          .join('\n\n').trim() }}
      hidden: ${{ steps.files.output.items.map(f, f.read.?output.?hidden.orValue([])).flatten() }}

  - id: type_in
    title: Type in what could not be read
    depends_on: [seen]
    when: ${{ steps.files.status != 'succeeded' || steps.seen.output.text == '' }}
    task:
      form:
        type: object
        required: [text]
        properties:
          text: { title: The whole text, type: string, contentMediaType: text/plain, minLength: 1, maxLength: 50000 }
    with:
      read_so_far: ${{ steps.seen.output.text }}

  - id: hidden
    title: Look at the hidden text
    depends_on: [seen]
    when: ${{ size(steps.seen.output.hidden) > 0 }}
    task:
      form:
        type: object
        required: [note]
        properties:
          note: { title: What you make of it, description: Only the visible text is used., type: string, minLength: 1, maxLength: 500 }
    with:
      hidden_text: ${{ steps.seen.output.hidden }}

  - id: document
    title: Settle the text
    depends_on: [seen, type_in, hidden]
    trigger_rule: none_failed_min_one_success
    set:
      text: "${{ has(steps.type_in.output) ? steps.type_in.output.text : steps.seen.output.text }}"

  # A new vacancy.
  - id: draft
    title: Draft the description and the rubric
    depends_on: [document]
    when: ${{ input.request != 'application' }}
    model: draft_jd
    with:
      notes: ${{ steps.document.output.text }}

  - id: publish
    title: Approve the vacancy and its rubric
    depends_on: [draft]
    action: records.put
    risk: high
    with:
      type: vacancy
      key: ${{ input.vacancy }}
      version: 0 # Never over a vacancy that exists.
      values:
        title: ${{ steps.draft.output.title }}
        description: "${{ input.request == 'existing_description' ? steps.document.output.text : steps.draft.output.description }}"
        criteria: >-
          ${{ steps.draft.output.criteria.map(c,
            {'id': c.id, 'title': c.title, 'weight': c.weight, 'must_have': c.must_have}) }}

  # A CV, without who wrote it.
  - id: redact
    title: Remove names and contact details
    depends_on: [document]
    when: ${{ input.request == 'application' }}
    tool: pii_redact.redact
    with:
      text: ${{ steps.document.output.text }}
      known: ["${{ input.name }}", "${{ input.email }}"]

  - id: blind
    title: Remove age and gender
    depends_on: [redact]
    action: records.put
    with:
      type: candidate
      key: "${{ size(steps.earlier.output.items) > 0 ? steps.earlier.output.items[0].key : case.reference }}"
      values:
        cv: >-
          ${{ steps.redact.output.text.split('\n')
            .map(line, render('blind.txt', {'line': line, 'name': input.name}).trim()).join('\n') }}
        why: The CV has not been screened yet.
        hidden_text: ${{ has(steps.hidden.output) }}

  # One candidate is scored after applying, and everyone when the vacancy is ranked again or closed.
  - id: everyone
    title: Find the candidates
    depends_on: [rubric]
    when: ${{ input.request != 'application' }}
    tool: records.find
    with: { type: candidate, field: vacancy, equals: "${{ steps.vacancy.output.key }}" }

  - id: scoring
    title: Score
    depends_on: [blind, everyone]
    trigger_rule: one_success
    each:
      items: "${{ input.request == 'application' ? [case.reference] : steps.everyone.output.items.map(c, c.key) }}"
      max: 500
      steps:
        - id: stored
          title: Read the candidate
          tool: records.get
          with:
            type: candidate
            # Chosen by position, a key stays trusted, so saving a score needs no approval.
            key: >-
              ${{ input.request != 'application' ? steps.everyone.output.items[index].key
                : size(steps.earlier.output.items) > 0 ? steps.earlier.output.items[0].key : case.reference }}

        - id: screen
          title: Find the evidence
          depends_on: [stored]
          when: >-
            ${{ steps.stored.output.values.cv != ''
              && steps.stored.output.values.screened_for != steps.rubric.output.wording }}
          model: screen_cv
          with:
            cv: ${{ steps.stored.output.values.cv }}
            criteria: ${{ steps.rubric.output.asked }}

        - id: evidence
          title: Keep what holds for these criteria
          depends_on: [screen]
          trigger_rule: all_done
          when: ${{ steps.stored.output.values.cv != '' }}
          set:
            findings: >-
              ${{ has(steps.screen.output) ? steps.screen.output.findings
                : steps.screen.status == 'skipped' ? steps.stored.output.values.findings : [] }}

        - id: score
          title: Add up the points
          depends_on: [evidence]
          tool: rubric_rank.rank
          with:
            criteria: ${{ steps.vacancy.output.values.criteria }}
            candidates: [{ id: "${{ steps.stored.output.key }}", findings: "${{ steps.evidence.output.findings }}" }]

        - id: save
          title: Save the score
          depends_on: [score]
          action: records.put
          with:
            type: candidate
            key: ${{ steps.stored.output.key }}
            version: ${{ steps.stored.output.version }} # A CV that was replaced meanwhile gets no old findings.
            values:
              findings: ${{ steps.evidence.output.findings }}
              screened_for: "${{ size(steps.evidence.output.findings) > 0 ? steps.rubric.output.wording : '' }}"
              score: "${{ steps.score.output.candidates[0].score == null ? '' : steps.score.output.candidates[0].score }}"
              must_haves: ${{ steps.score.output.candidates[0].must_haves }}
              why: ${{ steps.score.output.candidates[0].why }}
              explanation: "${{ render('explanation.txt', {'result': steps.score.output.candidates[0]}) }}"

  # Closing the shortlist.
  - id: pool
    title: Read the scores
    depends_on: [scoring]
    trigger_rule: all_done
    when: ${{ input.request == 'close_shortlist' && has(steps.everyone.output) }}
    tool: records.find
    with: { type: candidate, field: vacancy, equals: "${{ steps.vacancy.output.key }}" }

  - id: ranking
    title: Rank everyone
    depends_on: [pool]
    tool: rubric_rank.rank
    with:
      criteria: ${{ steps.vacancy.output.values.criteria }}
      candidates: "${{ steps.pool.output.items.map(c, {'id': c.key, 'findings': c.values.findings}) }}"

  - id: shortlist
    title: Choose whom to invite
    depends_on: [ranking]
    task:
      form:
        type: object
        properties:
          invite:
            title: Invite
            description: A rejection is proposed for everyone else, except those who are held or need a person.
            type: array
            maxItems: 50
            items:
              type: object
              required: [reference, starts_at, ends_at]
              properties:
                reference: { title: Reference, type: string }
                starts_at: { title: From, description: "Such as 2030-03-01T10:00:00+01:00", type: string, format: date-time }
                ends_at: { title: Until, type: string, format: date-time }
          hold: { title: Hold, description: References of those who hear nothing yet., type: array, items: { type: string } }
          decline:
            title: Decline after reading
            description: References of those who need a person, and whose CV you have read.
            type: array
            items: { type: string }
          paragraph: { title: A paragraph for every rejection, type: string, contentMediaType: text/plain, maxLength: 2000 }
    with:
      ranking: >-
        ${{ steps.ranking.output.candidates.map(r, steps.pool.output.items.filter(c, c.key == r.id).map(c, {
          'name': c.values.name + (c.values.stage == 'applied' ? '' : ' (' + c.values.stage + ')'),
          'reference': r.id, 'rank': r.rank,
          'score': (r.score == null ? 'None' : r.score)
            + (r.needs_person ? ', needs a person' : r.must_haves == 'not_met' ? ', lacks a must-have' : '')})[0]) }}

  # A mistyped reference must not turn an invitation into a rejection.
  - id: named
    title: Check the references
    depends_on: [shortlist]
    set:
      unknown: >-
        ${{ (steps.shortlist.output.?invite.orValue([]).map(i, i.reference) + steps.shortlist.output.?hold.orValue([])
          + steps.shortlist.output.?decline.orValue([])).filter(r, !steps.pool.output.items.exists(c, c.key == r)) }}

  - id: mistyped
    title: A reference is unknown, so nothing was proposed
    depends_on: [named]
    when: ${{ size(steps.named.output.unknown) > 0 }}
    task:
      form:
        type: object
        required: [note]
        properties:
          note: { title: Note, description: Reopen this case from the choice of whom to invite., type: string, maxLength: 500 }
    with:
      unknown_references: ${{ steps.named.output.unknown }}

  - id: close
    title: Close the vacancy
    depends_on: [named]
    when: ${{ size(steps.named.output.unknown) == 0 && !steps.vacancy.output.values.?closed.orValue(false) }}
    action: records.put
    with:
      type: vacancy
      key: ${{ steps.vacancy.output.key }}
      values: { closed: true }

  - id: letters
    title: Tell the candidates
    depends_on: [named]
    when: ${{ size(steps.named.output.unknown) == 0 }}
    each:
      items: ${{ steps.pool.output.items.map(c, c.key) }}
      as: reference
      max: 500
      steps:
        - id: person
          title: Read the candidate
          tool: records.get
          with: { type: candidate, key: "${{ steps.pool.output.items[index].key }}" }

        - id: invite
          title: Invite to an interview
          depends_on: [person]
          when: ${{ steps.shortlist.output.?invite.orValue([]).exists(i, i.reference == reference) }}
          action: calendar.book
          with:
            attendees: ${{ [steps.person.output.values.email] + settings.interviewers }}
            title: "Interview: ${{ steps.vacancy.output.values.title }}"
            description: ${{ settings.organisation }} would like to meet you about your application.
            starts_at: ${{ steps.shortlist.output.invite.filter(i, i.reference == reference)[0].starts_at }}
            ends_at: ${{ steps.shortlist.output.invite.filter(i, i.reference == reference)[0].ends_at }}

        - id: decline
          title: Decline
          depends_on: [person]
          when: >-
            ${{ steps.person.output.values.stage == 'applied'
              && !steps.shortlist.output.?invite.orValue([]).exists(i, i.reference == reference)
              && !(reference in steps.shortlist.output.?hold.orValue([]))
              && (reference in steps.shortlist.output.?decline.orValue([])
                || steps.ranking.output.candidates.exists(r, r.id == reference && !r.needs_person)) }}
          action: mail.send
          risk:
            - when: ${{ true }}
              to: high
              because: It is a decision about a person.
            # Reading the criteria here guards them: a change to a rubric needs an approval.
            - when: ${{ size(steps.vacancy.output.values.criteria) > 0 }}
              to: high
              because: The rubric decides how people are ranked.
          with: # It reads the shortlist's form, so whoever filled that in cannot approve it.
            to: ${{ steps.person.output.values.email }}
            subject: "Your application: ${{ steps.vacancy.output.values.title }}"
            body: >-
              ${{ render('decline.txt', {
                'name': steps.person.output.values.name,
                'job': steps.vacancy.output.values.title,
                'organisation': settings.organisation,
                'paragraph': steps.shortlist.output.?paragraph.orValue(''),
                'explanation': settings.explain_rejections && steps.person.output.values.score != ''
                  ? steps.person.output.values.explanation : ''
              }) }}
          review:
            subject: ${{ steps.person.output.values.name }}
            reason: ${{ steps.person.output.values.why }}
            evidence: ${{ steps.person.output.values.findings.filter(f, has(f.quote)).map(f, f.quote) }}

        - id: told
          title: Note what they were told
          depends_on: [invite, decline]
          trigger_rule: one_success
          action: records.put
          with:
            type: candidate
            key: ${{ steps.person.output.key }}
            values:
              stage: "${{ steps.invite.status == 'succeeded' ? 'invited' : 'declined' }}"
