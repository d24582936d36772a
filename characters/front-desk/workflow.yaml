steps:
  - id: start
    title: Look for danger, and tell the language
    set:
      text: "${{ has(input.subject) ? input.subject + '\\n\\n' + input.text : input.text }}"
      danger: ${{ mentions(input.?subject.orValue('') + ' ' + input.text, settings.danger_words.split(',')) }}
      language: >-
        ${{ (settings.languages.filter(code, code == input.?language.orValue(''))
             + [language_of(input.text, settings.languages)])[0] }}
      # The same, if there are letters in it.
      letter_language: >-
        ${{ (settings.languages.filter(code, code == input.?language.orValue(language_of(input.text, settings.languages)))
             + settings.languages)[0] }}

  # Neither this nor the next two steps wait for the model.
  - id: danger
    title: "Urgent: someone may be in danger"
    depends_on: [start]
    when: ${{ steps.start.output.danger }}
    task: &see_to_danger
      form:
        type: object
        required: [finding]
        properties:
          finding:
            title: What you did
            type: string
            enum: [called_the_emergency_services, sent_someone_now, nobody_is_in_danger]
          note: { title: Note, type: string, maxLength: 2000 }
    with:
      from: ${{ input.name }}
      request: ${{ steps.start.output.text }}
      place: ${{ input.?place }}

  - id: alert
    title: Alert those on duty
    depends_on: [start]
    when: ${{ steps.start.output.danger }}
    action: internal.notify
    with:
      group: ${{ settings.duty_group }}

  - id: warn
    title: Give them the emergency number
    depends_on: [start]
    when: ${{ steps.start.output.danger && case.channel != '' }}
    action: conversation.send_template
    timeout: 4h
    with:
      text: "${{ render_in(steps.start.output.letter_language, 'danger.txt', {'number': settings.emergency_number}) }}"

  - id: classify
    title: Sort the request
    depends_on: [start]
    model: classify_request
    with:
      text: ${{ steps.start.output.text }}
      categories: ${{ settings.categories }}

  # The model only chooses. The team, the deadline and the handbook's words come from settings.
  - id: route
    title: Choose the team
    depends_on: [classify]
    set:
      category: ${{ settings.categories.filter(c, c.id == steps.classify.output.category)[0] }}
      needs: >-
        ${{ settings.categories.filter(c, c.id == steps.classify.output.category)
              .map(c, c.?urgent.orValue(false) ? 'nothing' : c.?needs.orValue('nothing'))[0] }}
      # The category's words in the sender's language, or else as they are written.
      wording: >-
        ${{ settings.categories.filter(c, c.id == steps.classify.output.category).map(c,
              c.?translations.orValue([]).filter(t, t.language == steps.start.output.letter_language)
              + [{'language': settings.languages[0], 'label': c.label, 'team': c.team, 'reply': c.reply}])[0][0] }}

  - id: due
    title: Set the deadline
    depends_on: [route, danger]
    trigger_rule: all_done
    when: ${{ steps.route.status == 'succeeded' }}
    action: internal.set_deadline
    with:
      within: >-
        ${{ steps.route.output.category.?urgent.orValue(false)
          ? '1h' : string(steps.route.output.category.?days.orValue(7)) + 'd' }}

  - id: tell
    title: Tell the team
    depends_on: [route]
    when: >-
      ${{ settings.team_groups.exists(team, team.category == steps.classify.output.category)
          || (steps.route.output.category.?urgent.orValue(false) && !steps.start.output.danger) }}
    action: internal.notify
    with:
      group: >-
        ${{ (settings.team_groups.filter(team, team.category == steps.classify.output.category).map(team, team.group)
             + [settings.duty_group])[0] }}

  - id: find
    title: Find the place or the number
    depends_on: [route]
    when: ${{ steps.route.output.needs == 'reference' || (steps.route.output.needs == 'place' && !has(input.place)) }}
    model: ./skills/find_detail
    with:
      text: ${{ steps.start.output.text }}
      wanted: ${{ steps.route.output.needs }}

  - id: question
    title: Put the question together
    depends_on: [find]
    when: ${{ !has(steps.find.output.detail) }}
    set:
      subject: >-
        ${{ render_in(steps.start.output.letter_language, 'subject.txt',
                      {'organisation': settings.organisation, 'topic': case.reference}) }}
      text: >-
        ${{ render_in(steps.start.output.letter_language, 'question.txt',
                      {'organisation': settings.organisation, 'needs': steps.route.output.needs}) }}

  # These two go without approval. If their words depended on the categories, each edit of one would need a second admin.
  - id: ask_place
    title: Ask for the place where they wrote
    depends_on: [question]
    when: ${{ case.channel != '' && steps.route.output.needs == 'place' }}
    action: conversation.send_template
    with:
      text: >-
        ${{ render_in(steps.start.output.letter_language, 'question.txt', {'organisation': settings.organisation, 'needs': 'place'}) }}

  - id: ask_number
    title: Ask for the number where they wrote
    depends_on: [question]
    when: ${{ case.channel != '' && steps.route.output.needs == 'reference' }}
    action: conversation.send_template
    with:
      text: >-
        ${{ render_in(steps.start.output.letter_language, 'question.txt', {'organisation': settings.organisation, 'needs': 'reference'}) }}

  - id: ask_by_mail
    title: Ask by mail
    depends_on: [question]
    when: ${{ case.channel == '' && has(input.email) }}
    action: mail.send
    with:
      to: ${{ input.email }}
      subject: ${{ steps.question.output.subject }}
      body: ${{ steps.question.output.text }}

  - id: ask_in_person
    title: Ask them what is missing
    depends_on: [question]
    when: ${{ case.channel == '' && !has(input.email) }}
    task:
      form:
        type: object
        properties:
          detail: { title: Their answer, description: Leave it empty if you cannot find out., type: string, maxLength: 200 }
    with:
      question: ${{ steps.question.output.text }}

  - id: hear
    title: Wait for their answer
    depends_on: [ask_place, ask_number, ask_by_mail]
    trigger_rule: one_success
    wait: { reply: true, timeout: "${{ string(settings.days_to_answer) + 'd' }}" }

  # The second net: the model saw a danger that no listed word shows, or the answer holds such a word.
  - id: danger_later
    title: "Urgent: someone may be in danger"
    depends_on: [route, hear]
    trigger_rule: all_done
    when: >-
      ${{ steps.route.status == 'succeeded' && (
            (steps.route.output.category.?urgent.orValue(false) && !steps.start.output.danger)
            || mentions(steps.hear.?output.?message.?text.orValue(''), settings.danger_words.split(','))) }}
    task: *see_to_danger
    with:
      from: ${{ input.name }}
      request: ${{ steps.start.output.text }}
      answer: ${{ steps.hear.?output.?message.?text }}

  # Without an answer the request goes on all the same.
  - id: known
    title: Note the place or the number
    depends_on: [route, hear, ask_in_person]
    trigger_rule: all_done
    when: ${{ steps.route.status == 'succeeded' }}
    set:
      detail: >-
        ${{ [steps.hear.?output.?message.?text, steps.ask_in_person.?output.?detail, steps.find.?output.?detail,
             steps.route.output.needs == 'place' ? input.?place : optional.none(), optional.of('')]
              .filter(given, given.hasValue()).map(given, given.value().trim())
              .map(text, text.substring(0, math.least(200, size(text))))[0] }}

  - id: locate
    title: Find it on the map
    depends_on: [known]
    when: ${{ settings.look_up_places && steps.route.output.needs == 'place' && steps.known.output.detail != '' }}
    tool: geocoder.search
    with:
      query: ${{ steps.known.output.detail }}, ${{ settings.area }}
      limit: 1

  - id: spot
    title: Note what to compare
    depends_on: [known, locate]
    trigger_rule: all_done
    when: ${{ steps.known.status == 'succeeded' && steps.known.output.detail != '' }}
    set:
      category: ${{ steps.route.output.category.id }}
      opened_at: ${{ case.opened_at }}
      words: >-
        ${{ words(steps.known.output.detail).filter(word, !(word in [
                'a', 'and', 'at', 'behind', 'by', 'in', 'is', 'it', 's', 'my', 'near', 'next', 'no', 'number', 'of', 'on',
                'opposite', 'our', 'outside', 'thanks', 'the', 'to', 'i', 'don', 't', 'do', 'not', 'know', 'sorry', 'here', 'house',
                'am', 'an', 'auf', 'bei', 'das', 'dem', 'der', 'die', 'im', 'vor',
                'à', 'dans', 'de', 'devant', 'du', 'la', 'le', 'del', 'delante', 'el', 'en'])).distinct() }}
      latitude: ${{ steps.locate.?output.?places[?0].?latitude }}
      longitude: ${{ steps.locate.?output.?places[?0].?longitude }}

  - id: reports
    title: Read the open reports
    depends_on: [spot]
    tool: records.find
    with:
      type: report
      field: category
      equals: ${{ steps.spot.output.category }}

  # About 100 metres apart, or the words of one are all in the other. One short word, such as "12", is too little.
  - id: repeats
    title: Spot repeats
    depends_on: [reports]
    set:
      of: >-
        ${{ steps.reports.output.items.filter(other, other.key != case.reference && has(other.values.words)
              && timestamp(case.opened_at) - timestamp(other.values.opened_at) < duration(string(settings.repeat_days * 24) + 'h')
              && ((has(steps.spot.output.latitude) && has(other.values.latitude) && has(other.values.longitude)
                    && math.abs(double(other.values.latitude) - double(steps.spot.output.latitude)) < 0.001
                    && math.abs(double(other.values.longitude) - double(steps.spot.output.longitude)) < 0.0015)
                  || [[other.values.words, steps.spot.output.words], [steps.spot.output.words, other.values.words]].exists(pair,
                       size(pair[0].join(' ')) >= 7 && pair[0].all(word, word in pair[1]))))
            .map(other, other.key) }}

  - id: remember
    title: List it among the open reports
    depends_on: [reports]
    action: records.put
    with:
      type: report
      key: ${{ case.reference }}
      values:
        category: ${{ steps.spot.output.category }}
        opened_at: ${{ steps.spot.output.opened_at }}
        words: ${{ steps.spot.output.words }}
        latitude: ${{ steps.spot.output.?latitude }}
        longitude: ${{ steps.spot.output.?longitude }}

  - id: handbook
    title: Open the handbook
    depends_on: [known]
    when: >-
      ${{ settings.model_writes == 'always'
          || (settings.model_writes == 'other_languages' && steps.route.output.wording.language != steps.start.output.language) }}
    set:
      sections: >-
        ${{ [{'section': steps.route.output.category.?section.orValue(''), 'title': steps.route.output.wording.label,
              'text': steps.route.output.wording.reply}] + settings.handbook }}

  - id: write
    title: Write an answer from the handbook
    depends_on: [handbook]
    model: ./skills/draft_reply
    with:
      request: ${{ steps.start.output.text }}
      handbook: ${{ steps.handbook.output.sections.map(s, (s.title + '. ' + s.text).replace('\n', ' ')).join('\n\n') }}
      language: ${{ steps.start.output.language }}

  - id: draft
    title: Put the reply together
    depends_on: [known, repeats, write, danger, danger_later]
    trigger_rule: all_done
    when: ${{ steps.known.status == 'succeeded' }}
    set:
      subject: >-
        ${{ render_in(steps.route.output.wording.language, 'subject.txt',
                      {'organisation': settings.organisation, 'topic': steps.route.output.wording.label}) }}
      text: >-
        ${{ [settings.model_writes == 'always' || steps.route.output.wording.language != steps.start.output.language
              ? steps.write.?output.?text.orValue('') : ''].map(written,
            render_in(steps.route.output.wording.language, 'reply.txt', {
              'name': input.name,
              'organisation': settings.organisation,
              'team': steps.route.output.wording.team,
              'days': steps.route.output.category.?urgent.orValue(false) ? 0 : steps.route.output.category.?days.orValue(7),
              'preface': steps.route.output.wording.language != steps.start.output.language ? written : '',
              'written': steps.route.output.wording.language == steps.start.output.language ? written : '',
              'cited': written != '' ? steps.handbook.output.sections[steps.write.output.paragraph - 1] : {
                'section': steps.route.output.category.?section.orValue(''), 'title': steps.route.output.wording.label,
                'text': steps.route.output.wording.reply},
              'repeat': size(steps.repeats.?output.?of.orValue([])) > 0,
              'lacks': steps.route.output.needs != 'nothing' && steps.known.output.detail == '',
              'reference': case.reference,
              'says_ai_helps': case.channel == '' || steps.route.output.wording.language != 'en'
            }))[0] }}

  - id: reply
    title: Reply by mail
    depends_on: [draft]
    when: ${{ case.channel == '' && has(input.email) }}
    action: mail.send
    with:
      to: ${{ input.email }}
      subject: ${{ steps.draft.output.subject }}
      body: ${{ steps.draft.output.text }}

  - id: answer
    title: Reply where they wrote
    depends_on: [draft]
    when: ${{ case.channel != '' }}
    action: conversation.reply
    with:
      text: ${{ steps.draft.output.text }}

  - id: pass_on
    title: Pass the reply on
    depends_on: [draft]
    when: ${{ case.channel == '' && !has(input.email) }}
    task:
      form:
        type: object
        required: [how]
        properties:
          how: { title: How they were told, type: string, enum: [in_person, by_phone, by_post] }
    with:
      reply: ${{ steps.draft.output.text }}

  # Also after a rejected reply, and for a repeat: no request is closed without a person.
  - id: work
    title: Deal with the request
    depends_on: [reply, answer, pass_on]
    trigger_rule: all_done
    when: ${{ steps.draft.status == 'succeeded' }}
    task:
      form:
        type: object
        required: [result]
        properties:
          result: { title: Result, type: string, enum: [dealt_with, repeat_of_another, nothing_to_do] }
          note: { title: Note, type: string, maxLength: 2000 }
    with:
      team: ${{ steps.route.output.category.team }}
      place_or_number: "${{ steps.known.output.detail != '' ? optional.of(steps.known.output.detail) : optional.none() }}"
      on_the_map: ${{ steps.locate.?output.?places[?0].?name }}
      map_data: ${{ steps.locate.?output.?attribution }}
      may_repeat: "${{ size(steps.repeats.?output.?of.orValue([])) > 0 ? steps.repeats.?output.?of : optional.none() }}"

  - id: forget
    title: Take it off the open reports
    depends_on: [work, remember]
    action: records.delete
    with:
      type: report
      key: ${{ case.reference }}

  - id: close
    title: Close the case
    depends_on: [work, forget]
    trigger_rule: one_success
    end: completed
