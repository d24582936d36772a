skills: [draft_process_map]
rules:
  - id: roles
    kind: golden
    rule: Name a lane after a role, never after a person.
    why: process.md
  - id: labels
    kind: golden
    rule: Label a task with a verb and its object, and a decision with a question.
    why: process.md
