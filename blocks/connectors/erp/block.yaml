name: erp
version: 1.0.0
description: Finds suppliers and orders, and posts supplier invoices, in ERPNext or Tryton.

operations:
  find_supplier:
    title: Find a supplier
    description: Searches by tax id, and if that finds nobody, by a part of the name.
    risk: read
    idempotent: true
    input:
      type: object
      minProperties: 1
      additionalProperties: false
      properties:
        tax_id: { title: Tax id, type: [string, "null"], maxLength: 40 }
        name: { title: Name, type: [string, "null"], maxLength: 140 }
    output:
      type: object
      required: [suppliers, more]
      additionalProperties: false
      properties:
        suppliers:
          title: Suppliers
          type: array
          items:
            type: object
            required: [id, name, tax_id]
            additionalProperties: false
            properties:
              id: { title: Id in the ERP, type: string }
              name: { title: Name, type: string }
              tax_id: { title: Tax id, type: [string, "null"] }
              ibans:
                title: Bank accounts
                description: Without spaces. Present if `bank_details` is on.
                type: array
                items: { type: string }
        matched_by: { title: Found by, description: Absent if nobody was found., enum: [tax_id, name] }
        more: &more { title: There may be more, type: boolean }

  find_order:
    title: Find a purchase order
    description: Searches the company's purchase orders for this number.
    risk: read
    idempotent: true
    input:
      type: object
      required: [number]
      additionalProperties: false
      properties:
        number: { title: Order number, type: string, minLength: 1, maxLength: 140 }
    output:
      type: object
      required: [orders, more]
      additionalProperties: false
      properties:
        orders:
          title: Orders
          type: array
          items:
            type: object
            required: [number, supplier, state, currency, net, total]
            additionalProperties: false
            properties:
              number: { title: Order number, type: string }
              supplier: { title: Supplier's id, type: string }
              state: { title: State, description: In the ERP's own words., type: string }
              currency: { title: Currency, type: string }
              net: { title: Net amount, type: string }
              total: { title: Total, type: string }
        more: *more

  create_invoice:
    title: Enter a supplier invoice as a draft
    description: Creates a draft, which books nothing. It is refused if the supplier has an invoice with this number.
    risk: low
    changes: Adds a draft to the ERP, which an accountant can delete.
    lookup: partial
    steering: [supplier, currency, total]
    input: &invoice
      type: object
      required: [supplier, number, date, currency, lines, tax, total]
      additionalProperties: false
      properties:
        supplier: { title: Supplier's id, description: From `find_supplier`., type: string, minLength: 1, maxLength: 140 }
        supplier_name: { title: Supplier, description: It must be the ERP's name for that id., type: string }
        number: { title: Invoice number, description: The supplier's own., type: string, pattern: '\S', maxLength: 140 }
        date: { title: Invoice date, type: string, format: date }
        due_date: { title: Due date, description: By the supplier's payment terms if absent., type: [string, "null"], format: date }
        currency: { title: Currency, type: string, pattern: '^[A-Z]{3}$' }
        lines:
          title: Lines
          type: array
          minItems: 1
          maxItems: 200
          items:
            type: object
            required: [description, amount]
            additionalProperties: false
            properties:
              description: { title: Description, type: string, minLength: 1, maxLength: 1000 }
              amount: { title: Net amount, type: string, pattern: &decimal '^-?[0-9]{1,12}(\.[0-9]{1,3})?$' }
        tax: { title: Tax, type: string, pattern: *decimal }
        total: { title: Total, description: 'The lines plus the tax. A credit note''s amounts are negative.', type: string, pattern: *decimal }
    output: &entry
      type: object
      required: [id, number, posted, currency, total]
      additionalProperties: false
      properties:
        id: { title: Id in the ERP, type: string }
        number: { title: Number in the ERP, type: [string, "null"] }
        posted: { title: Posted, type: boolean }
        currency: { title: Currency, type: string }
        total: { title: Total, type: string }

  post_invoice:
    title: Post a supplier invoice
    description: Posts the supplier's draft with this number, creating it if there is none. It is refused unless the ERP's total, currency and date are these.
    risk: high
    changes: Books a debt to the supplier, which then can be paid. Only a reversal undoes it.
    idempotent: true
    lookup: partial
    steering: [supplier, currency, total]
    input: *invoice
    output: *entry
