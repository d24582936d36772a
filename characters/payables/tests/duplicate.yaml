# A copy is held while the first still waits. Even if staff pass it, it cannot be booked twice.
records:
  supplier:
    S-17: { name: Fenwick Paper Ltd, accounts: [GB82WEST12345698765432] }
steps:
  - open: { input: {}, files: [files/agrees.pdf] }
  - open: { input: {}, files: [files/invoice.txt] }
  - expect: { tasks: { query: { shown: { findings: [{ $contains: may be a copy }] } } } }
  - complete: { step: query, values: { decision: book, why: It looks new. } }
  - expect: { actions: { register: { payload: { values: { note: { $contains: It looks new. It may be a copy } } } } } }
  - approve: register
  - case: 1
  - approve: register
  - expect: { status: needs_person, tasks: { register: { kind: failed } } }
  - open: { input: {}, files: [files/agrees.pdf] }
  - expect: { tasks: { query: { shown: { findings: { $contains: It is in the register already. } } } } }
  - complete: { step: query, values: { decision: duplicate, why: A reminder. } }
  - expect: { outcome: duplicate, records: { register: { $count: 1 } } }
