name: internal
version: 1.1.0
description: Acts inside Countersign. Records have a block of their own.

operations:
  notify:
    title: Tell a group about this case
    description: Gives a notice to each member of the group who may read the case.
    risk: low
    changes: People's notices.
    idempotent: true
    steering: [group]
    input:
      type: object
      required: [group]
      additionalProperties: false
      properties:
        group: { title: Group, type: string, minLength: 1, maxLength: 64 }
    output: { type: object }

  assign:
    title: Assign this case
    description: Gives the case to someone who may work on it.
    risk: low
    changes: Who has the case.
    idempotent: true
    steering: [to]
    input:
      type: object
      required: [to]
      additionalProperties: false
      properties:
        to: { title: Person, type: string, format: email }
    output: { type: object }

  set_deadline:
    title: Set this case's deadline
    description: Replaces the deadline. The time counts from when the case was opened.
    risk: low
    changes: When the case is due.
    idempotent: true
    input:
      type: object
      required: [within]
      additionalProperties: false
      properties:
        within: { title: Due within, type: string, pattern: '^[0-9]{1,7}[smhd]$' }
    output: { type: object }

  take_turn:
    title: Take a turn
    description: Of this character's cases that ask for the same name, one gets it, and keeps it until it is closed.
    risk: low
    changes: Which case may go on.
    idempotent: true
    input:
      type: object
      required: [name]
      additionalProperties: false
      properties:
        name: { title: Name, type: string, minLength: 1, maxLength: 200 }
    output:
      type: object
      properties:
        mine: { title: This case has it, type: boolean }
        holder: { title: The case that has it, type: string }

  open_case:
    title: Open a case in another character
    description: The new case has this one's makers, and its input counts as untrusted there.
    risk: low
    changes: Shows these values to the other character's people.
    idempotent: true
    steering: [character]
    input:
      type: object
      required: [character, input]
      additionalProperties: false
      properties:
        character: { title: Character, type: string, minLength: 1, maxLength: 64 }
        input: { title: Input, type: object }
    output:
      type: object
      properties:
        case: { title: New case, type: string }
