name: extract_invoice
version: 2.0.0
description: Copies the values of a supplier's invoice that code did not find, as they are written.

inputs:
  invoice: { title: Invoice, type: document }
  wanted:
    title: Values to copy
    type: array
    minItems: 1
    items: { type: string, enum: [supplier, number, date, currency, net, tax, total, payable] }

prompt: |
  Copy the wanted values from the invoice, exactly as they are written, and no others.
  Never calculate one. Leave out a value that the invoice does not have.

  - supplier: the name of the seller, never of the customer.
  - number, date: of the invoice itself, and not of an order or a delivery.
  - currency: its three-letter code.
  - net, tax, total: for the whole invoice, without the currency. The total includes tax, and comes before any deposit is taken off.
  - payable: what is left to pay, only if a part was paid already.

# Code reads the amounts and dates afterwards, and holds them against the page, with `check_numbers.check_invoice`.
output:
  type: object
  additionalProperties: false
  properties:
    supplier: { title: Supplier, type: string, maxLength: 140 }
    number: { title: Invoice number, type: string, maxLength: 60 }
    date: { title: Date, description: As the invoice writes it., type: string, maxLength: 40 }
    currency: { title: Currency, description: A code such as EUR., type: string, pattern: "^[A-Z]{3}$" }
    net: { title: Net amount, type: string, maxLength: 30 }
    tax: { title: Tax, description: 0 if there is none., type: string, maxLength: 30 }
    total: { title: Total, description: "With tax, as the invoice writes it.", type: string, maxLength: 30 }
    payable: { title: Left to pay, description: Only if a part was paid already., type: string, maxLength: 30 }

examples:
  - inputs:
      invoice: "Harbour Clinic\n\nOakline Joinery thanks you for order PO-88\n\nOur ref OJ-310, 4 May 2026\n\nIn all £1,800.00"
      wanted: [supplier]
    output: { supplier: Oakline Joinery }
  - inputs:
      invoice: "Kranich Bürobedarf GmbH\n\nBeleg G-17\n\nWare 40,00 €, Steuer 7,60 €, zusammen 47,60 €"
      wanted: [net, tax, total, payable]
    output: { net: "40,00", tax: "7,60", total: "47,60" }
  - inputs:
      invoice: "Tilia Oy\n\nTilaus 55, 1.9.2026\n\nLasku 8802, 21.9.2026\n\nYhteensä 12,00 €"
      wanted: [number, date]
    output: { number: "8802", date: 21.9.2026 }

checks:
  - invariant:
      expr: ${{ output.all(name, name in inputs.wanted) }}
      message: Give only the wanted values. Code has found the others.

max_output_tokens: 150
pass_mark: 90
