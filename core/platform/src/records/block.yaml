name: records
version: 1.1.0
description: Reads and writes the character's own records.

operations:
  get:
    title: Read a record
    description: Gives one record by its key.
    risk: read
    input:
      type: object
      required: [type, key]
      additionalProperties: false
      properties:
        type: &type { title: Kind of record, type: string }
        key: &key { title: Key, type: string, minLength: 1, maxLength: 200, pattern: '^[^\u0000-\u001f]*$' }
    output:
      type: object
      required: [found, key, version]
      properties:
        found: { title: Found, type: boolean }
        key: { title: Key, type: string }
        version: &version { title: Version, type: integer, minimum: 0 }
        values: &values { title: Values, type: object }

  find:
    title: Find records
    description: Gives the records, up to 1,000, in which an indexed field has a value, or else all.
    risk: read
    input:
      type: object
      required: [type]
      dependentRequired: { field: [equals], equals: [field] }
      additionalProperties: false
      properties:
        type: *type
        field: { title: Field, type: string }
        equals: { title: Value, type: [string, number, boolean] }
    output:
      type: object
      required: [items]
      properties:
        items:
          title: Records
          type: array
          items:
            type: object
            required: [key, version, values]
            properties: { key: { title: Key, type: string }, version: *version, values: *values }

  put:
    title: Save a record
    description: >-
      Creates the record, or changes the fields that `values` names; null removes one. With `version`, it is
      refused if the record has changed since that version was read.
    risk: low
    changes: One of this character's own records.
    idempotent: true
    steering: [key]
    input:
      type: object
      required: [type, key, values]
      additionalProperties: false
      properties:
        type: *type
        key: *key
        values: *values
        version: *version
        unless_same:
          title: Unless another record has the same
          description: An indexed field. If another record has its value, nothing is written, and that one's key is given.
          type: string
    output: &written
      type: object
      properties: { key: { title: Key, type: string } }

  delete:
    title: Delete a record
    description: Removes the record.
    risk: low
    changes: One of this character's own records.
    idempotent: true
    steering: [key]
    input:
      type: object
      required: [type, key]
      additionalProperties: false
      properties: { type: *type, key: *key, version: *version }
    output: *written
