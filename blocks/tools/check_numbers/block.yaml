name: check_numbers
version: 1.1.0
description: Checks numbers, amounts, dates and sums against their source, and reads them as people write them.

operations:
  check:
    title: Check the figures
    description: Finds each figure of a claim in the paragraph that it cites, and adds up each sum.
    risk: read
    idempotent: true
    input:
      type: object
      additionalProperties: false
      anyOf: [{ required: [claims] }, { required: [sums] }]
      properties:
        source: &source
          title: Source
          description: Plain text, or a document from document_text.
          type: [string, object]
        sources:
          title: Sources
          type: array
          items:
            type: object
            required: [name, source]
            additionalProperties: false
            properties:
              name: { title: Name, type: string }
              source: *source
        claims:
          title: Claims
          type: array
          maxItems: 10000
          items:
            type: object
            required: [text]
            properties:
              text: { title: Claim, type: string }
              quote: { title: Quote, type: [string, "null"] }
              paragraph: { title: Paragraph, type: [integer, "null"] }
              source: { title: Name of the source, type: [string, "null"] }
        sums:
          title: Sums
          type: array
          items:
            type: object
            required: [parts, total]
            additionalProperties: false
            properties:
              parts: { title: Parts, type: array, items: { type: [string, integer] } }
              total: { title: Total, type: [string, integer] }
              tolerance: { title: Allowed difference, type: string, pattern: '^[0-9]{1,12}(\.[0-9]{1,12})?$' }
        decimal_mark: &decimal_mark { title: Decimal mark, enum: [point, comma] }
        date_order: &date_order { title: Order of dates, enum: [day_first, month_first] }
    output:
      type: object
      required: [ok, claims, sums]
      additionalProperties: false
      properties:
        ok: { title: Everything agrees, type: boolean }
        claims:
          title: Claims
          type: array
          items:
            type: object
            required: [ok, why, figures]
            additionalProperties: false
            properties:
              ok: { title: Agrees, type: boolean }
              why: &why { title: Why, type: string }
              figures:
                title: Figures
                type: array
                items:
                  type: object
                  required: [text, status, why]
                  additionalProperties: false
                  properties:
                    text: { title: Figure, type: string }
                    status: { title: Status, enum: [found, as_written, ambiguous, missing] }
                    why: *why
        sums:
          title: Sums
          type: array
          items:
            type: object
            required: [ok, why, sum]
            additionalProperties: false
            properties:
              ok: { title: Adds up, type: boolean }
              why: *why
              sum: { title: Sum of the parts, type: [string, "null"] }

  read_amount:
    title: Read an amount
    description: Turns an amount, copied as written, into a decimal, or says why it cannot.
    risk: read
    idempotent: true
    input:
      type: object
      required: [text]
      additionalProperties: false
      properties:
        text: { title: Amount as written, type: string }
        source: *source
        decimal_mark: *decimal_mark
    output: &amount
      type: object
      required: [ok, why, value, readings, currency, percent]
      additionalProperties: false
      properties:
        ok: { title: Read, type: boolean }
        why: *why
        value: { title: Amount, type: [string, "null"] }
        readings: &readings { title: What it can mean, type: array, items: { type: string } }
        currency: { title: Currency, type: [string, "null"] }
        percent: { title: Is a percentage, type: boolean }

  read_date:
    title: Read a date
    description: Turns a date, copied as written, into an ISO date, or says why it cannot.
    risk: read
    idempotent: true
    input:
      type: object
      required: [text]
      additionalProperties: false
      properties:
        text: { title: Date as written, type: string }
        source: *source
        date_order: *date_order
    output: &date
      type: object
      required: [ok, why, value, readings]
      additionalProperties: false
      properties:
        ok: { title: Read, type: boolean }
        why: *why
        value: { title: Date, type: [string, "null"], format: date }
        readings: *readings

  read_fields:
    title: Read amounts and dates
    description: Reads several named amounts and dates of one document. A null field is left out.
    risk: read
    idempotent: true
    input:
      type: object
      additionalProperties: false
      properties:
        amounts: { title: Amounts as written, type: object, additionalProperties: { type: [string, "null"] } }
        dates: { title: Dates as written, type: object, additionalProperties: { type: [string, "null"] } }
        source: *source
        decimal_mark: *decimal_mark
        date_order: *date_order
    output:
      type: object
      required: [ok, amounts, dates]
      additionalProperties: false
      properties:
        ok: { title: Everything was read, type: boolean }
        amounts: { title: Amounts, type: object, additionalProperties: *amount }
        dates: { title: Dates, type: object, additionalProperties: *date }

  check_invoice:
    title: Check an invoice against its page
    description: Reads an invoice's values, and lists each reason to doubt that they are what the page says.
    risk: read
    idempotent: true
    input:
      type: object
      required: [source, invoice]
      additionalProperties: false
      properties:
        source: *source
        invoice:
          title: Invoice
          type: object
          additionalProperties: false
          properties: &invoice
            kind: { title: Kind, type: string }
            supplier: { title: Supplier, type: string }
            tax_id: { title: Supplier's tax id, type: string }
            number: { title: Number, type: string }
            date: { title: Date, type: string }
            due_date: { title: Due date, type: string }
            currency: { title: Currency, type: string }
            net: { title: Net amount, type: string }
            tax: { title: Tax, type: string }
            total: { title: Total, type: string }
            payable: { title: Left to pay, type: string }
            account: { title: Bank account, type: string }
            order: { title: Order number, type: string }
        copied:
          title: Copied from the page
          description: As they are written there. They only fill what `invoice` leaves empty.
          type: object
          properties: *invoice
        lines: &lines
          title: Lines
          type: array
          items:
            type: object
            required: [description, amount]
            additionalProperties: false
            properties:
              description: { title: Description, type: string }
              amount: { title: Net amount, type: string }
        own_names: &own_names { title: The customer's names, type: array, items: { type: string } }
        corrections:
          title: Corrections
          description: Each replaces a value, and `-` removes one.
          type: object
          properties: *invoice
        decimal_mark: *decimal_mark
        date_order: *date_order
    output:
      type: object
      required: [ok, complete, doubts, invoice, lines, accounts, keys]
      additionalProperties: false
      properties:
        ok: { title: Agrees with the page, type: boolean }
        complete: { title: Can be booked, type: boolean }
        doubts: { title: Doubts, type: array, items: { type: string } }
        invoice: &whole_invoice
          title: Invoice
          type: object
          required: [kind, supplier, tax_id, number, date, due_date, currency, net, tax, total, payable, account, order]
          additionalProperties: false
          properties: *invoice
        lines: *lines
        accounts: { title: Bank accounts, type: array, items: { type: string } }
        keys:
          title: For comparing
          type: object
          required: [supplier, number]
          additionalProperties: false
          properties:
            supplier: { title: Supplier, type: string }
            number: { title: Number, type: string }

  find_invoice:
    title: Find an invoice's values
    description: Reads the values that the page labels in one way only, and amounts that add up.
    risk: read
    idempotent: true
    input:
      type: object
      required: [source]
      additionalProperties: false
      properties:
        source: *source
        own_names: *own_names
        usual_currencies:
          title: Usual currencies
          description: What a sign such as `$` means on a page that shows no country.
          type: array
          items: { type: string }
        decimal_mark: *decimal_mark
        date_order: *date_order
    output:
      type: object
      required: [invoice, missing, notes]
      additionalProperties: false
      properties:
        invoice: *whole_invoice
        missing: { title: Not found, type: array, items: { type: string } }
        notes: { title: Notes, type: array, items: { type: string } }
