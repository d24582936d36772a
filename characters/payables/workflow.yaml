steps:
  # 1. Read the invoice. Pictures beside a document are logos.

  - id: files
    title: Look for the invoice
    set:
      candidates: >-
        ${{ case.files.exists(f, !f.media_type.startsWith('image/'))
            ? case.files.filter(f, !f.media_type.startsWith('image/')) : case.files }}

  - id: no_invoice
    title: Close a case without an invoice
    when: ${{ size(case.files) == 0 && input.?text.orValue('').trim() == '' }}
    end: no_invoice

  - id: choose
    title: Say which file is the invoice
    depends_on: [files]
    when: ${{ size(steps.files.output.candidates) > 1 }}
    task:
      form:
        type: object
        required: [file]
        properties:
          file:
            title: Its number in the list
            description: A case books one invoice. Open another case for each further one.
            type: integer
            minimum: 1
    with:
      files: >-
        ${{ lists.range(size(steps.files.output.candidates))
              .map(n, string(n + 1) + '. ' + steps.files.output.candidates[n].name) }}

  - id: read
    title: Read the file
    depends_on: [files, choose]
    trigger_rule: none_failed_min_one_success
    when: ${{ size(case.files) > 0 }}
    tool: document_text.read_invoice
    with:
      file: ${{ steps.files.output.candidates[steps.choose.?output.?file.orValue(1) - 1] }}

  - id: page
    title: Take the visible text
    depends_on: [files, read]
    trigger_rule: none_failed_min_one_success
    when: ${{ has(steps.read.output) || input.?text.orValue('').trim() != '' }}
    set:
      text: "${{ has(steps.read.output) ? steps.read.output.document.text : input.text }}"
      embedded: ${{ steps.read.?output.?agrees.orValue(false) }}
      doubts: >-
        ${{ steps.read.?output.?doubts.orValue([])
            + steps.read.?output.?document.?hidden.orValue([]).map(h, 'Hidden in the file: ' + h.text) }}

  - id: find
    title: Find the labelled values
    depends_on: [page]
    when: ${{ !steps.page.output.embedded }}
    tool: check_numbers.find_invoice
    with:
      source: ${{ steps.page.output.text }}
      own_names: ${{ settings.own_names }}
      usual_currencies: ${{ settings.usual_currencies }}

  - id: extract
    title: Copy what code did not find
    depends_on: [find]
    when: ${{ size(steps.find.output.missing) > 0 }}
    model: extract_invoice
    with:
      invoice: "${{ has(steps.read.output) ? steps.read.output.document : steps.page.output.text }}"
      wanted: ${{ steps.find.output.missing }}

  - id: check
    title: Check the values against the page
    depends_on: [page, find, extract]
    trigger_rule: none_failed_min_one_success
    tool: check_numbers.check_invoice
    with:
      source: ${{ steps.page.output.text }}
      invoice: "${{ steps.page.output.embedded ? steps.read.output.invoice : steps.find.output.invoice }}"
      copied: ${{ steps.extract.?output }}
      lines: "${{ steps.page.output.embedded ? steps.read.output.lines : [] }}"
      own_names: ${{ settings.own_names }}

  # 2. Any doubt goes to a person, until the values can be booked.

  - id: doubts
    title: Settle the doubts
    depends_on: [check]
    when: ${{ !steps.check.output.ok || size(steps.page.output.doubts) > 0 }}
    repeat:
      until: ${{ steps.correct.output.decision != 'book' || steps.recheck.output.complete }}
      max: 10
      steps:
        - id: correct
          title: Compare the values with the invoice
          task:
            form:
              type: object
              required: [decision]
              additionalProperties: false
              properties:
                decision:
                  title: Decision
                  description: Below, fill in only what is wrong or missing. A single - removes a value.
                  type: string
                  enum: [book, decline]
                kind: { title: Kind, type: string, enum: [invoice, credit_note] }
                supplier: { title: Supplier, type: string, maxLength: 140 }
                tax_id: { title: Supplier's tax id, type: string, maxLength: 40 }
                number: { title: Invoice number, type: string, maxLength: 60 }
                date: { title: Date, type: string, format: date }
                due_date: { title: Due date, type: string, format: date }
                order: { title: Order number, type: string, maxLength: 60 }
                currency: { title: Currency, type: string, pattern: "^[A-Z]{3}$" }
                total: { title: Total, type: string, pattern: '^-?[0-9]{1,12}(\.[0-9]{1,3})?$' }
                tax: { title: Tax, type: string, pattern: '^-?[0-9]{1,12}(\.[0-9]{1,3})?$' }
                payable: { title: Left to pay, type: string, pattern: '^-?[0-9]{1,12}(\.[0-9]{1,3})?$' }
                account: { title: Supplier's bank account, type: string, maxLength: 60 }
          with:
            doubts: >-
              ${{ (index > 0 ? ['Your corrections left a value missing, or amounts that do not add up. Enter them all again.'] : [])
                  + steps.page.output.doubts + steps.check.output.doubts }}
            values: ${{ steps.check.output.invoice }}
            page: ${{ steps.page.output.text }}
        - id: recheck
          title: Check the corrected values
          depends_on: [correct]
          tool: check_numbers.check_invoice
          with:
            source: ${{ steps.page.output.text }}
            invoice: ${{ steps.check.output.invoice }}
            lines: ${{ steps.check.output.lines }}
            corrections: ${{ steps.correct.output }}

  - id: not_an_invoice
    title: Close it as declined
    depends_on: [doubts]
    when: ${{ steps.doubts.output.last.correct.output.decision == 'decline' }}
    end: declined

  - id: settled
    title: Take the values
    depends_on: [check, doubts]
    trigger_rule: none_failed_min_one_success
    when: >-
      ${{ has(steps.doubts.output) ? steps.doubts.output.last.correct.output.decision == 'book' : has(steps.check.output) }}
    set:
      checked: "${{ has(steps.doubts.output) ? steps.doubts.output.last.recheck.output : steps.check.output }}"

  - id: bill
    title: Put the invoice together
    depends_on: [settled]
    set:
      values: ${{ steps.settled.output.checked.invoice }}
      lines: >-
        ${{ size(steps.settled.output.checked.lines) > 0 ? steps.settled.output.checked.lines
            : [{'description': 'All of ' + steps.settled.output.checked.invoice.number,
                'amount': steps.settled.output.checked.invoice.net}] }}
      keys: ${{ steps.settled.output.checked.keys }}
      accounts: ${{ steps.settled.output.checked.accounts.filter(a, !(a in settings.own_accounts)) }}
      doubts: ${{ steps.page.output.doubts + steps.settled.output.checked.doubts }}

  # 3. Find the supplier and the order, in the ERP or in the records.

  - id: by_key
    title: Look for the supplier's record
    depends_on: [bill]
    when: ${{ !settings.use_erp }}
    tool: records.get
    with: { type: supplier, key: "${{ steps.bill.output.keys.supplier }}" }

  - id: by_name
    title: Look for the supplier's name
    depends_on: [by_key]
    tool: records.find
    with: { type: supplier, field: name, equals: "${{ steps.bill.output.values.supplier }}" }

  - id: by_tax_id
    title: Look for the supplier's tax id
    depends_on: [by_key]
    when: ${{ steps.bill.output.values.tax_id != '' }}
    tool: records.find
    with: { type: supplier, field: tax_id, equals: "${{ steps.bill.output.values.tax_id }}" }

  # A tax id alone is not enough: it can be the customer's, or a whole group's.
  - id: listed
    title: Compare the suppliers
    depends_on: [by_key, by_name, by_tax_id]
    trigger_rule: none_failed_min_one_success
    set:
      matches: >-
        ${{ steps.by_tax_id.?output.?items.orValue([]).filter(s,
              s.values.name.lowerAscii().contains(steps.bill.output.values.supplier.lowerAscii())
              || steps.bill.output.values.supplier.lowerAscii().contains(s.values.name.lowerAscii()))
            + (steps.by_key.output.found ? [steps.by_key.output] : []) + steps.by_name.output.items }}

  - id: erp_search
    title: Look for the supplier in the ERP
    depends_on: [bill]
    when: ${{ settings.use_erp }}
    tool: erp.find_supplier
    with:
      tax_id: "${{ steps.bill.output.values.tax_id == '' ? null : steps.bill.output.values.tax_id }}"
      name: ${{ steps.bill.output.values.supplier }}

  - id: erp_ask
    title: Find the supplier with a person
    depends_on: [erp_search]
    when: ${{ size(steps.erp_search.output.suppliers) != 1 }}
    repeat:
      until: ${{ size(steps.erp_again.output.suppliers.filter(s, s.name == steps.which.output.name)) == 1 }}
      max: 10
      steps:
        - id: which
          title: Name the supplier as the ERP does
          task:
            form:
              type: object
              required: [name]
              properties:
                name:
                  title: Its exact name in the ERP
                  description: If the supplier is new, add it there first.
                  type: string
                  minLength: 1
                  maxLength: 140
          with:
            invoice: ${{ steps.bill.output.values }}
            found: ${{ steps.erp_search.output.suppliers.map(s, s.name) }}
        - id: erp_again
          title: Look for that name
          depends_on: [which]
          tool: erp.find_supplier
          with: { name: "${{ steps.which.output.name }}" }

  - id: in_erp
    title: Take the ERP's supplier
    depends_on: [erp_search, erp_ask]
    trigger_rule: none_failed_min_one_success
    set:
      match: >-
        ${{ !has(steps.erp_ask.output) ? steps.erp_search.output.suppliers[0]
            : steps.erp_ask.output.last.erp_again.output.suppliers
                .filter(s, s.name == steps.erp_ask.output.last.which.output.name)[0] }}

  - id: party
    title: Match the supplier
    depends_on: [listed, in_erp]
    trigger_rule: none_failed_min_one_success
    set:
      supplier: >-
        ${{ has(steps.in_erp.output)
            ? [steps.in_erp.output.match].map(s, {'known': true, 'id': s.id, 'name': s.name,
                'tax_id': s.tax_id == null ? '' : s.tax_id, 'accounts': s.?ibans.orValue([])})[0]
            : (steps.listed.output.matches.map(s, {'known': true, 'id': s.key, 'name': s.values.name,
                'tax_id': s.values.?tax_id.orValue(''), 'accounts': s.values.?accounts.orValue([])})
              + [{'known': false, 'id': steps.bill.output.keys.supplier, 'name': steps.bill.output.values.supplier,
                'tax_id': steps.bill.output.values.tax_id, 'accounts': []}])[0] }}

  - id: booking
    title: Compare the bank details
    depends_on: [party]
    set:
      new_accounts: ${{ steps.bill.output.accounts.filter(a, !(a in steps.party.output.supplier.accounts)) }}
      other_tax_id: >-
        ${{ steps.bill.output.values.tax_id != '' && steps.party.output.supplier.tax_id != ''
            && !steps.bill.output.values.tax_id.endsWith(steps.party.output.supplier.tax_id)
            && !steps.party.output.supplier.tax_id.endsWith(steps.bill.output.values.tax_id) }}
      # Some suppliers number from 1 each year, and credit notes by themselves.
      key: >-
        ${{ steps.party.output.supplier.id + ' ' + steps.bill.output.values.date.substring(0, 4) + ' '
            + steps.bill.output.keys.number + (steps.bill.output.values.kind == 'credit_note' ? ' credit' : '') }}
      sum: ${{ steps.bill.output.values.date }} ${{ steps.bill.output.values.total }} ${{ steps.bill.output.values.currency }}

  - id: entry
    title: Look in the register
    depends_on: [booking]
    when: ${{ !settings.use_erp }}
    tool: records.get
    with: { type: register, key: "${{ steps.booking.output.key }}" }

  - id: own_order
    title: Look for the order
    depends_on: [booking]
    when: ${{ settings.orders != 'ignore' && steps.bill.output.values.order != '' && !settings.use_erp }}
    tool: records.get
    with: { type: order, key: "${{ steps.bill.output.values.order }}" }

  - id: erp_order
    title: Look for the order in the ERP
    depends_on: [booking, in_erp]
    when: ${{ settings.orders != 'ignore' && steps.bill.output.values.order != '' }}
    tool: erp.find_order
    with: { number: "${{ steps.bill.output.values.order }}" }

  # 4. Each case writes itself down before it looks for others. Of two copies that arrive at once,
  # at least one therefore sees the other. No risk rule may read these steps: the write would wait.

  - id: arrive
    title: Note that it has arrived
    depends_on: [booking]
    action: records.put
    with:
      type: arrival
      key: ${{ case.id }}
      values:
        case: ${{ case.reference }}
        supplier: ${{ steps.party.output.supplier.name }}
        number: ${{ steps.bill.output.keys.number }}
        sum: ${{ steps.booking.output.sum }}

  - id: same_number
    title: Look for the same number
    depends_on: [arrive]
    tool: records.find
    with: { type: arrival, field: number, equals: "${{ steps.bill.output.keys.number }}" }

  - id: same_sum
    title: Look for the same date and total
    depends_on: [arrive]
    tool: records.find
    with: { type: arrival, field: sum, equals: "${{ steps.booking.output.sum }}" }

  - id: found
    title: Collect the findings
    depends_on: [same_number, same_sum, entry, own_order, erp_order]
    trigger_rule: all_done
    when: ${{ steps.same_number.status == 'succeeded' && steps.same_sum.status == 'succeeded' }}
    set:
      copies: >-
        ${{ (steps.same_number.output.items.filter(a, a.values.supplier == steps.party.output.supplier.name
                || a.values.sum == steps.booking.output.sum)
              + steps.same_sum.output.items.filter(a, a.values.supplier == steps.party.output.supplier.name
                && a.values.number != steps.bill.output.keys.number))
            .filter(a, a.key != case.id)
            .map(a, 'It may be a copy of case #' + a.values.case + ': ' + a.values.supplier + ', number '
                + a.values.number + ', ' + a.values.sum + '.')
            + (steps.entry.?output.?found.orValue(false) ? ['It is in the register already.'] : []) }}
      orders: >-
        ${{ steps.erp_order.?output.?orders.orValue([])
            + (steps.own_order.?output.?found.orValue(false) ? [steps.own_order.output.values] : []) }}

  - id: concerns
    title: Compare it with the order
    depends_on: [found]
    set:
      all: >-
        ${{ steps.found.output.copies + (
            settings.orders == 'ignore' || steps.bill.output.values.kind == 'credit_note' ? []
            : steps.bill.output.values.order == '' ? (settings.orders == 'required' ? ['It names no order.'] : [])
            : size(steps.found.output.orders) == 0 ? ['The order ' + steps.bill.output.values.order + ' was not found.']
            : steps.found.output.orders.exists(o,
                o.supplier in [steps.party.output.supplier.id, steps.party.output.supplier.name]
                && !(o.?state.orValue('').lowerAscii() in ['draft', 'quotation', 'cancelled'])
                && o.currency == steps.bill.output.values.currency
                && decimal_cmp(steps.bill.output.values.total, o.total) <= 0) ? []
            : steps.found.output.orders.map(o, 'It does not fit its order: supplier ' + o.supplier + ', ' + o.total
                + ' ' + o.currency + (has(o.state) ? ', ' + o.state : '') + '.')) }}

  - id: query
    title: Decide whether to book it
    depends_on: [concerns]
    when: ${{ size(steps.concerns.output.all) > 0 }}
    task:
      form:
        type: object
        required: [decision, why]
        properties:
          decision: { title: Decision, type: string, enum: [duplicate, decline, book] }
          why: { title: Why, type: string, minLength: 1, maxLength: 300 }
    with:
      findings: ${{ steps.concerns.output.all }}
      invoice: ${{ steps.bill.output.values }}

  - id: duplicate
    title: Close it as a duplicate
    depends_on: [query]
    when: ${{ steps.query.output.decision == 'duplicate' }}
    end: duplicate

  - id: declined
    title: Close it as declined
    depends_on: [query]
    when: ${{ steps.query.output.decision == 'decline' }}
    end: declined

  - id: cleared
    title: Clear it for approval
    depends_on: [concerns, query]
    trigger_rule: none_failed_min_one_success
    when: ${{ steps.query.?output.?decision.orValue('book') == 'book' }}
    set:
      # It goes into the payload, so the approver reads what staff let pass.
      note: >-
        ${{ [((has(steps.query.output) ? ['Staff chose to book it: ' + steps.query.output.why] : [])
              + steps.concerns.output.all + steps.bill.output.doubts + steps.find.?output.?notes.orValue([])).join(' ').split('')]
            .map(letters, letters.slice(0, math.least(size(letters), 800)).join(''))[0] }}

  # 5. Propose.

  - id: save_supplier
    title: Accept the supplier and its bank details
    depends_on: [cleared]
    when: >-
      ${{ has(steps.listed.output) && (!steps.party.output.supplier.known || size(steps.booking.output.new_accounts) > 0) }}
    action: records.put
    with:
      type: supplier
      key: ${{ steps.party.output.supplier.id }}
      values:
        name: ${{ steps.party.output.supplier.name }}
        tax_id: ${{ steps.party.output.supplier.tax_id }}
        accounts: ${{ steps.party.output.supplier.accounts + steps.booking.output.new_accounts }}
    risk:
      - when: ${{ !steps.party.output.supplier.known }}
        to: critical
        because: This is the supplier's first invoice. Confirm who they are, and their bank details.
      - &bank
        when: ${{ steps.party.output.supplier.known && size(steps.booking.output.new_accounts) > 0 }}
        to: critical
        because: The bank details have changed. Confirm them by phone, on a number that you already have.

  - id: register
    title: Book the invoice in the register
    depends_on: [cleared, save_supplier]
    trigger_rule: none_failed_min_one_success
    when: ${{ has(steps.listed.output) }}
    action: records.put
    with:
      type: register
      key: ${{ steps.booking.output.key }}
      version: 0 # Refused if it is there already, whoever approved it.
      values:
        supplier: ${{ steps.party.output.supplier.name }}
        number: ${{ steps.bill.output.values.number }}
        total: ${{ steps.bill.output.values.total }}
        currency: ${{ steps.bill.output.values.currency }}
        paid: ${{ decimal_cmp(steps.bill.output.values.payable, 0) == 0 }}
        payable: ${{ steps.bill.output.values.payable }}
        lines: ${{ steps.bill.output.lines }}
        net: ${{ steps.bill.output.values.net }}
        tax: ${{ steps.bill.output.values.tax }}
        date: ${{ steps.bill.output.values.date }}
        due_date: >-
          ${{ steps.bill.output.values.due_date != '' ? steps.bill.output.values.due_date
              : string(timestamp(steps.bill.output.values.date + 'T00:00:00Z')
                  + duration(string(settings.payment_days * 24) + 'h')).substring(0, 10) }}
        order: ${{ steps.bill.output.values.order }}
        case: ${{ case.reference }}
        note: ${{ steps.cleared.output.note }}
    risk:
      - when: ${{ true }}
        to: high
        because: It books a debt to the supplier, or a credit.
      - when: >-
          ${{ !settings.cut_offs.exists(c, c.currency == payload.values.currency
                && [payload.values.total, payload.values.payable].all(amount,
                  decimal_cmp(amount.replace('-', ''), c.amount) <= 0)) }}
        to: critical
        because: The total is above the cut-off, or in a currency that has none.
      - *bank
      - &tax_id
        when: ${{ steps.booking.output.other_tax_id }}
        to: critical
        because: The invoice's tax id is not the supplier's.
      - when: >-
          ${{ payload.key != steps.booking.output.key || payload.?version.orValue(1) != 0
              || payload.values.supplier != steps.party.output.supplier.name
              || payload.values.currency != steps.bill.output.values.currency
              || decimal_cmp(payload.values.total, steps.bill.output.values.total) != 0
              || decimal_cmp(payload.values.payable, steps.bill.output.values.payable) != 0 }}
        to: critical
        because: The supplier or the amount was edited, and is no longer what was checked against the invoice.
      - when: >-
          ${{ decimal_cmp(decimal_add(payload.values.net, payload.values.tax), payload.values.total) != 0
              || decimal_cmp(decimal_sum(payload.values.lines.map(l, l.amount)), payload.values.net) != 0 }}
        to: critical
        because: The lines and the tax were edited, and no longer make the total.
      - &doubted
        when: ${{ size(steps.bill.output.doubts) > 0 }}
        to: high
        because: Staff kept values that the file does not bear out. Compare them with the invoice.
      # Reading these fields also guards them: after booking, staff change only the dates and the paid mark.
      - when: >-
          ${{ [steps.entry.output.?values.?supplier, steps.entry.output.?values.?number,
               steps.entry.output.?values.?currency, steps.entry.output.?values.?total,
               steps.entry.output.?values.?payable, steps.entry.output.?values.?net,
               steps.entry.output.?values.?tax].exists(value, value.hasValue()) }}
        to: high
        because: It is in the register already, so it will be refused.

  - id: post
    title: Post it in the ERP
    depends_on: [cleared, in_erp]
    action: erp.post_invoice
    with:
      supplier: ${{ steps.party.output.supplier.id }}
      supplier_name: ${{ steps.party.output.supplier.name }}
      number: ${{ steps.bill.output.values.number }}
      date: ${{ steps.bill.output.values.date }}
      due_date: "${{ steps.bill.output.values.due_date == '' ? null : steps.bill.output.values.due_date }}"
      currency: ${{ steps.bill.output.values.currency }}
      lines: >-
        ${{ lists.range(size(steps.bill.output.lines)).map(n, {
              'description': steps.bill.output.lines[n].description
                + (n > 0 ? '' : (' (Case ' + case.reference + '. ' + steps.cleared.output.note).trim() + ')'),
              'amount': steps.bill.output.lines[n].amount}) }}
      tax: ${{ steps.bill.output.values.tax }}
      total: ${{ steps.bill.output.values.total }}
    risk:
      - when: >-
          ${{ !settings.cut_offs.exists(c, c.currency == payload.currency
                && decimal_cmp(payload.total.replace('-', ''), c.amount) <= 0) }}
        to: critical
        because: The total is above the cut-off, or in a currency that has none.
      - *bank
      - *tax_id
      - when: >-
          ${{ payload.supplier != steps.party.output.supplier.id
              || payload.currency != steps.bill.output.values.currency
              || decimal_cmp(payload.total, steps.bill.output.values.total) != 0 }}
        to: critical
        because: The supplier or the amount was edited, and is no longer what was checked against the invoice.
      - *doubted
      - when: ${{ steps.party.output.supplier.name.lowerAscii() != steps.bill.output.values.supplier.lowerAscii() }}
        to: high
        because: The invoice names the supplier otherwise than the ERP does. Check that they are the same.
      - when: ${{ steps.bill.output.values.payable != steps.bill.output.values.total }}
        to: high
        because: A part was paid in advance. The whole total is posted, so set that payment against it in the ERP.
