name: extract_invoice
version: 1.0.0
description: Copies the values of a supplier's invoice or credit note, as they are written.

inputs:
  invoice: { title: Invoice, type: document }

prompt: |
  Copy the values of this invoice exactly as they are written. Never calculate, convert or reformat one.
  Leave out a field that the invoice does not have. Copy amounts without their currency.

  - kind: credit_note if the document gives money back, or else invoice.
  - supplier, tax_id, account: those of the seller, never of the customer.
  - currency: the three-letter code of the total's currency.
  - net, tax, total: for the whole invoice. The total includes tax, and comes before any deposit is taken off.
  - payable: what is left to pay, only if a part was paid already.
  - order: the customer's purchase order number.

# Code reads the amounts and dates afterwards, with `check_numbers.check_invoice`.
output:
  type: object
  required: [kind, supplier, number, date, currency, total]
  additionalProperties: false
  properties:
    kind: { title: Kind, type: string, enum: [invoice, credit_note] }
    supplier: { title: Supplier, type: string, minLength: 1, maxLength: 140 }
    tax_id: { title: Supplier's tax id, type: string, maxLength: 40 }
    number: { title: Invoice number, type: string, minLength: 1, maxLength: 60 }
    date: { title: Date, description: As the invoice writes it., type: string, minLength: 1, maxLength: 40 }
    due_date: { title: Due date, type: string, maxLength: 40 }
    order: { title: Order number, type: string, maxLength: 60 }
    currency: { title: Currency, description: A code such as EUR., type: string, pattern: "^[A-Z]{3}$" }
    net: { title: Net amount, type: string, maxLength: 30 }
    tax: { title: Tax, description: 0 if there is none., type: string, maxLength: 30 }
    total: { title: Total, description: "With tax, as the invoice writes it.", type: string, minLength: 1, maxLength: 30 }
    payable: { title: Left to pay, description: Only if a part was paid already., type: string, maxLength: 30 }
    account: { title: Supplier's bank account, type: string, maxLength: 60 }

examples:
  - inputs:
      invoice: |
        Bill to: Harbour Clinic, VAT GB 555 0101 22

        Oakline Joinery Ltd, VAT GB 987 6543 21

        Invoice OJ-310 of 4 May 2026, your order PO-88

        Subtotal £1,500.00, VAT £300.00

        Total £1,800.00

        Deposit £500.00

        Balance due by 3 June 2026 £1,300.00
    output:
      { kind: invoice, supplier: Oakline Joinery Ltd, tax_id: GB 987 6543 21, number: OJ-310, date: 4 May 2026,
        due_date: 3 June 2026, order: PO-88, currency: GBP, net: "1,500.00", tax: "300.00", total: "1,800.00",
        payable: "1,300.00" }
  - inputs:
      invoice: |
        Kranich Bürobedarf GmbH

        Gutschrift G-17 vom 21.09.2026

        Netto 40,00 €, USt. 7,60 €, Gesamt 47,60 €

        IBAN DE02 1203 0000 0000 2020 51
    output:
      { kind: credit_note, supplier: Kranich Bürobedarf GmbH, number: G-17, date: 21.09.2026, currency: EUR,
        net: "40,00", tax: "7,60", total: "47,60", account: DE02 1203 0000 0000 2020 51 }

checks:
  - numbers: { field: total, source: invoice }

max_output_tokens: 300
pass_mark: 90
