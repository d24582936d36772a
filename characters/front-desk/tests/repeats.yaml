# A repeat is pointed out and never dropped. Places match by their words, or on the map.
steps:
  - model: { step: classify, reply: { category: roads, quote: A pothole } }
  - open: { input: { name: Kim, email: kim@example.org, text: A pothole., place: Outside the school on Mill Lane } }
  - open: { input: { name: Max, email: max@example.org, text: A pothole., place: mill lane. } }
  - expect: { actions: { reply: { payload: { body: { $contains: already been reported, $lacks: Kim } } } } }
  - approve: reply
  - expect: { tasks: { work: { shown: { may_repeat: { $count: 1 } } } }, model: { find: { calls: 0 } } }
  - open: { input: { name: Noa, email: noa@example.org, text: A pothole., place: Quay Lane } }
  - expect: { steps: { repeats: { output: { of: [] } } } }

  - pass: 15d
  - settings: { look_up_places: true }
  - service:
      operation: geocoder.search
      reply: { attribution: A map, places: [{ name: "Mill Lane, Alderwick", latitude: 52.1001, longitude: 1, address: {} }] }
  - open: { input: { name: Ida, email: ida@example.org, text: A pothole., place: Mill Lane } }
  - expect: { steps: { repeats: { output: { of: [] } } }, reads: [{ payload: { query: "Mill Lane, Alderwick" } }] }
  - open: { input: { name: Eli, email: eli@example.org, text: A pothole., place: By the old bakery } }
  - expect: { steps: { repeats: { output: { of: { $count: 1 } } } } }

  - service: { operation: geocoder.search, fails: refused }
  - open: { input: { name: Ola, email: ola@example.org, text: A pothole., place: Tanner Row } }
  - resolve: { step: locate, with: give_up }
  - expect: { actions: { reply: { state: pending } } }
