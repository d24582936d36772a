steps:
  - id: request
    title: See what is asked
    set:
      kind: ${{ input.?request.orValue('application') }}

  # The vacancy, for every request but those that make one.
  - id: vacancies
    title: Look the vacancy up
    depends_on: [request]
    when: ${{ !(steps.request.output.kind in ['new_vacancy', 'existing_description']) && !has(input.vacancy) }}
    tool: records.find
    with: { type: vacancy }

  - id: named_in_mail
    title: Find the vacancy in the subject
    depends_on: [vacancies]
    set:
      keys: >-
        ${{ steps.vacancies.output.items.filter(v, input.?subject.orValue('').lowerAscii().contains(v.values.title.lowerAscii())
              || input.?subject.orValue('').lowerAscii().matches('(^|[^a-z0-9-])' + v.key + '($|[^a-z0-9-])')).map(v, v.key) }}

  - id: lookup
    title: Look for its record
    depends_on: [request, named_in_mail]
    trigger_rule: none_failed_min_one_success
    when: ${{ !(steps.request.output.kind in ['new_vacancy', 'existing_description']) }}
    tool: records.get
    with:
      type: vacancy
      key: >-
        ${{ input.?vacancy.orValue(size(steps.named_in_mail.?output.?keys.orValue([])) == 1
            ? steps.named_in_mail.output.keys[0] : '(none named)') }}

  - id: asking
    title: Find the vacancy with a person
    depends_on: [lookup]
    when: ${{ !steps.lookup.output.found }}
    repeat:
      until: ${{ steps.again.output.found }}
      max: 20
      steps:
        - id: which
          title: Name an approved vacancy
          task:
            form:
              type: object
              required: [vacancy]
              properties:
                vacancy: { title: Vacancy, description: "Give its key, once the vacancy is approved.", type: string, pattern: "^[a-z0-9][a-z0-9-]{0,59}$" }
          with:
            not_found: ${{ steps.lookup.output.key }}
            vacancies: ${{ steps.vacancies.?output.?items.orValue([]).map(v, v.key) }}
        - id: again
          title: Look for that key
          depends_on: [which]
          tool: records.get
          with: { type: vacancy, key: "${{ steps.which.output.vacancy }}" }

  - id: vacancy
    title: Read the vacancy
    depends_on: [lookup, asking]
    trigger_rule: none_failed_min_one_success
    tool: records.get
    with:
      type: vacancy
      key: "${{ has(steps.asking.output) ? steps.asking.output.last.which.output.vacancy : steps.lookup.output.key }}"

  # An application is listed before its CV is read, so one that cannot be read is on the ranking too.
  - id: register
    title: List the candidate
    depends_on: [vacancy]
    when: ${{ steps.request.output.kind == 'application' }}
    action: records.put
    with:
      type: candidate
      key: ${{ case.reference }}
      values:
        vacancy: ${{ steps.vacancy.output.key }}
        name: "${{ input.?name.orValue(size(case.files) > 0 ? case.files[0].name : 'Not known yet') }}"
        stage: applied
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
    when: ${{ steps.register.status == 'succeeded' || steps.request.output.kind in ['new_vacancy', 'existing_description'] }}
    set:
      # A message without words has only the names of its files as its text.
      pasted: >-
        ${{ case.channel != '' && case.files.exists(f, input.?text.orValue('') == f.name
              || (input.?text.orValue('').startsWith('[') && input.text.endsWith(f.name + ']')))
            ? '' : input.?text.orValue('') }}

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
    when: ${{ steps.request.output.kind != 'application' }}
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

  # Whose CV it is.
  - id: head
    title: Look for the name and the address
    depends_on: [document]
    when: ${{ steps.request.output.kind == 'application' }}
    tool: pii_redact.blind
    with: { text: "${{ steps.document.output.text }}" }

  # A mail whose CV has another address was sent on by somebody else.
  - id: who
    title: Say whose CV this is
    depends_on: [head]
    when: >-
      ${{ (!has(input.name) && steps.head.output.name == '')
          || (!has(input.email) && size(steps.head.output.emails) != 1)
          || (case.channel != '' && has(input.email) && size(steps.head.output.emails) > 0
              && !(input.email.lowerAscii() in steps.head.output.emails)) }}
    task:
      form:
        type: object
        required: [name, email]
        properties:
          name: { title: Candidate's name, type: string, minLength: 1, maxLength: 100 }
          email: { title: Candidate's e-mail address, type: string, format: email, maxLength: 254 }
    with:
      name_in_the_cv: ${{ steps.head.output.name }}
      addresses_in_the_cv: ${{ steps.head.output.emails }}
      cv: ${{ steps.document.output.text }}

  - id: applicant
    title: Settle the name and the address
    depends_on: [head, who]
    trigger_rule: none_failed_min_one_success
    set:
      name: "${{ has(steps.who.output) ? steps.who.output.name : has(input.name) ? input.name : steps.head.output.name }}"
      email: "${{ has(steps.who.output) ? steps.who.output.email : has(input.email) ? input.email : steps.head.output.emails[0] }}"

  # Only one record can hold a vacancy and an address, however many applications arrive at once.
  - id: place
    title: Make it the one application from this address
    depends_on: [applicant]
    repeat:
      until: >-
        ${{ steps.holder.output.items.exists(c, c.key == case.reference)
            || steps.duplicate.?output.?keep.orValue('') == 'the_earlier_one' }}
      max: 20
      steps:
        - id: claim
          title: Note the name and the address
          action: records.put
          with:
            type: candidate
            key: ${{ case.reference }}
            unless_same: application
            values:
              application: ${{ steps.vacancy.output.key }} ${{ steps.applicant.output.email.lowerAscii() }}
              name: ${{ steps.applicant.output.name }}
              email: ${{ steps.applicant.output.email }}
        - id: holder
          title: Look for an earlier application
          depends_on: [claim]
          tool: records.find
          with:
            type: candidate
            field: application
            equals: ${{ steps.vacancy.output.key }} ${{ steps.applicant.output.email.lowerAscii() }}
        - id: duplicate
          title: Choose between two applications
          depends_on: [holder]
          when: ${{ size(steps.holder.output.items) > 0 && !steps.holder.output.items.exists(c, c.key == case.reference) }}
          task:
            form:
              type: object
              required: [keep]
              properties:
                keep: { title: Which one counts?, type: string, enum: [this_one, the_earlier_one] }
          with:
            earlier_name: ${{ steps.holder.output.items[0].values.name }}
            earlier_reference: ${{ steps.holder.output.items[0].key }}
            earlier_stage: ${{ steps.holder.output.items[0].values.stage }}
        - id: earlier
          title: Read the earlier application again
          depends_on: [duplicate]
          when: ${{ steps.duplicate.output.keep == 'this_one' }}
          tool: records.get
          with: { type: candidate, key: "${{ steps.holder.output.items[0].key }}" }
        - id: carry_over
          title: Keep what the candidate was told
          depends_on: [earlier]
          when: ${{ steps.earlier.output.found }}
          action: records.put
          with: { type: candidate, key: "${{ case.reference }}", values: { stage: "${{ steps.earlier.output.values.stage }}" } }
        - id: replace
          title: Take the earlier application off the list
          depends_on: [carry_over]
          action: records.delete
          with: { type: candidate, key: "${{ steps.earlier.output.key }}" }

  - id: late
    title: Decide on a late application
    depends_on: [place]
    when: ${{ steps.vacancy.output.values.?closed.orValue(false) && !steps.place.output.items.exists(r, has(r.duplicate.output)) }}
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
      to: ${{ steps.applicant.output.email }}
      subject: "Your application: ${{ steps.vacancy.output.values.title }}"
      body: >-
        ${{ render('late.txt', {
          'name': steps.applicant.output.name, 'job': steps.vacancy.output.values.title, 'organisation': settings.organisation
        }) }}
    review:
      subject: ${{ steps.applicant.output.name }}
      reason: Applied after the shortlist was closed.
      evidence: ["${{ steps.vacancy.output.values.title }}"]

  # A late application stays listed until its letter is sent, and is screened if that is rejected.
  - id: unlist
    title: Take this application off the list
    depends_on: [place, too_late]
    trigger_rule: none_failed_min_one_success
    when: ${{ has(steps.too_late.output) || has(steps.place.output.last.duplicate.output) }}
    action: records.delete
    with: { type: candidate, key: "${{ case.reference }}" }

  - id: keep_earlier
    title: Keep the earlier application
    depends_on: [unlist]
    when: ${{ has(steps.place.output.last.duplicate.output) }}
    end: duplicate

  # A CV, without who wrote it.
  - id: redact
    title: Remove names, contact details, age and gender
    depends_on: [place, too_late]
    trigger_rule: all_done
    when: >-
      ${{ steps.place.status == 'succeeded' && !has(steps.place.output.last.duplicate.output) && !has(steps.too_late.output) }}
    tool: pii_redact.blind
    with:
      text: ${{ steps.document.output.text }}
      known: ["${{ steps.applicant.output.name }}", "${{ steps.applicant.output.email }}"]

  - id: listed
    title: See that it still counts
    depends_on: [redact]
    tool: records.get
    with: { type: candidate, key: "${{ case.reference }}" }

  - id: replaced
    title: Give way to a later application
    depends_on: [listed]
    when: ${{ !steps.listed.output.found }}
    end: duplicate

  - id: blind
    title: Keep the blinded CV
    depends_on: [listed]
    when: ${{ steps.listed.output.found }}
    action: records.put
    with:
      type: candidate
      key: ${{ case.reference }}
      values:
        cv: ${{ steps.redact.output.text }}
        why: The CV has not been screened yet.
        hidden_text: ${{ has(steps.hidden.output) }}

  # Two cases that closed one shortlist together would each propose their letters.
  - id: turn
    title: See that no other case is closing it
    depends_on: [vacancy]
    when: ${{ steps.request.output.kind == 'close_shortlist' }}
    action: internal.take_turn
    with: { name: "${{ steps.vacancy.output.key }}" }

  - id: give_way
    title: Give way to the case that is closing it
    depends_on: [turn]
    when: ${{ !steps.turn.output.?mine.orValue(false) }}
    end: already_closing

  # One candidate is scored after applying, and everyone when the vacancy is ranked again or closed.
  - id: everyone
    title: Find the candidates
    depends_on: [vacancy, turn]
    trigger_rule: none_failed_min_one_success
    when: ${{ steps.request.output.kind == 'rank_again' || steps.turn.?output.?mine.orValue(false) }}
    tool: records.find
    with: { type: candidate, field: vacancy, equals: "${{ steps.vacancy.output.key }}" }

  # The rubric can have changed while a person read the CV.
  - id: current
    title: Read the rubric
    depends_on: [blind, everyone]
    trigger_rule: one_success
    tool: records.get
    with: { type: vacancy, key: "${{ steps.vacancy.output.key }}" }

  - id: rubric
    title: Note the criteria
    depends_on: [current]
    set:
      asked: "${{ steps.current.output.values.criteria.map(c, {'id': c.id, 'title': c.title}) }}"
      # Findings hold for as long as this stays the same. Weights and order are no part of it.
      wording: "${{ steps.current.output.values.criteria.map(c, c.id + ': ' + c.title).sort().join('\\n') }}"

  - id: scoring
    title: Score
    depends_on: [rubric]
    each:
      items: "${{ has(steps.everyone.output) ? steps.everyone.output.items.map(c, c.key) : [case.reference] }}"
      max: 1000
      steps:
        - id: stored
          title: Read the candidate
          tool: records.get
          with:
            type: candidate
            # Chosen by position, a key stays trusted, so saving a score needs no approval.
            key: "${{ steps.request.output.kind == 'application' ? case.reference : steps.everyone.output.items[index].key }}"

        # A case that follows a change leaves out a CV that another case is screening for these criteria.
        - id: queue
          title: Clear the findings for other criteria
          depends_on: [stored]
          when: >-
            ${{ steps.stored.output.?values.?cv.orValue('') != ''
              && steps.stored.output.values.?screened_for.orValue('') != steps.rubric.output.wording
              && !(input.?subject.orValue('') == 'After a change'
                && steps.stored.output.values.?asked_for.orValue('') == steps.rubric.output.wording) }}
          action: records.put
          with:
            type: candidate
            key: ${{ steps.stored.output.key }}
            values:
              asked_for: ${{ steps.rubric.output.wording }}
              screened_for: ""
              findings: []
              score: ""
              must_haves: open
              why: The CV has not been screened yet.
              explanation: ""

        - id: screen
          title: Find the evidence
          depends_on: [queue]
          model: screen_cv
          with:
            cv: ${{ steps.stored.output.values.cv }}
            criteria: ${{ steps.rubric.output.asked }}

        # Screening by hand takes days, so what is scored and saved is read afresh.
        - id: fresh
          title: Read the candidate again
          depends_on: [stored, queue, screen]
          trigger_rule: none_failed_min_one_success
          tool: records.get
          with: { type: candidate, key: "${{ steps.stored.output.key }}" }

        - id: weights
          title: Read the weights
          depends_on: [fresh]
          when: >-
            ${{ steps.fresh.output.found && (has(steps.screen.output)
              || (steps.fresh.output.values.?cv.orValue('') != ''
                && steps.fresh.output.values.?screened_for.orValue('') == steps.rubric.output.wording)) }}
          tool: records.get
          with: { type: vacancy, key: "${{ steps.vacancy.output.key }}" }

        - id: evidence
          title: Keep what holds for these criteria
          depends_on: [weights]
          when: >-
            ${{ steps.weights.output.values.criteria.map(c, c.id + ': ' + c.title).sort().join('\n') == steps.rubric.output.wording }}
          set:
            findings: "${{ has(steps.screen.output) ? steps.screen.output.findings : steps.fresh.output.values.findings }}"

        - id: score
          title: Add up the points
          depends_on: [evidence]
          tool: rubric_rank.rank
          with:
            criteria: ${{ steps.weights.output.values.criteria }}
            candidates: [{ id: "${{ steps.stored.output.key }}", findings: "${{ steps.evidence.output.findings }}" }]

        - id: save
          title: Save the score
          depends_on: [score]
          action: records.put
          with:
            type: candidate
            key: ${{ steps.stored.output.key }}
            version: ${{ steps.fresh.output.version }}
            values:
              findings: ${{ steps.evidence.output.findings }}
              screened_for: ${{ steps.rubric.output.wording }}
              score: "${{ steps.score.output.candidates[0].score == null ? '' : steps.score.output.candidates[0].score }}"
              must_haves: ${{ steps.score.output.candidates[0].must_haves }}
              why: ${{ steps.score.output.candidates[0].why }}
              explanation: "${{ render('explanation.txt', {'result': steps.score.output.candidates[0]}) }}"

  # Closing the shortlist.
  - id: pool
    title: Read the scores
    depends_on: [scoring]
    trigger_rule: all_done
    when: ${{ steps.request.output.kind == 'close_shortlist' && has(steps.rubric.output) }}
    tool: records.find
    with: { type: candidate, field: vacancy, equals: "${{ steps.vacancy.output.key }}" }

  - id: final
    title: Read the rubric again
    depends_on: [pool]
    tool: records.get
    with: { type: vacancy, key: "${{ steps.vacancy.output.key }}" }

  - id: ranking
    title: Rank everyone
    depends_on: [final]
    tool: rubric_rank.rank
    with:
      criteria: ${{ steps.final.output.values.criteria }}
      candidates: "${{ steps.pool.output.items.map(c, {'id': c.key, 'findings': c.values.findings}) }}"

  # Lists in the order of the references, so that no later step searches the pool once for each candidate.
  - id: matched
    title: Match the ranking with the candidates
    depends_on: [ranking]
    set:
      references: ${{ steps.pool.output.items.map(c, c.key).sort() }}
      names: >-
        ${{ steps.pool.output.items.sortBy(c, c.key)
          .map(c, c.values.name + (c.values.stage == 'applied' ? '' : ' (' + c.values.stage + ')')) }}
      places: ${{ lists.range(size(steps.ranking.output.candidates)).sortBy(i, steps.ranking.output.candidates[i].id) }}
      scored: ${{ steps.ranking.output.candidates.filter(r, !r.needs_person).map(r, r.id) }}

  - id: shortlist
    title: Choose whom to invite
    depends_on: [matched]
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
        ${{ lists.range(size(steps.matched.output.places)).sortBy(i, steps.matched.output.places[i])
          .map(i, [steps.ranking.output.candidates[steps.matched.output.places[i]]].map(r, {
          'name': steps.matched.output.names[i],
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
          + steps.shortlist.output.?decline.orValue([])).filter(r, !(r in steps.matched.output.references)) }}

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
      max: 1000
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
            ${{ steps.person.output.?values.?stage.orValue('') == 'applied'
              && !steps.shortlist.output.?invite.orValue([]).exists(i, i.reference == reference)
              && !(reference in steps.shortlist.output.?hold.orValue([]))
              && (reference in steps.shortlist.output.?decline.orValue([])
                || reference in steps.matched.output.scored) }}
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
