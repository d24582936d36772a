# A language with letters needs no model to write. In another, the model answers from the handbook.
steps:
  - model: { step: classify, reply: { category: parking, quote: Kim } }
  - open: { input: { name: Kim, email: kim@example.org, text: "Hier ist Kim. Ich habe einen Strafzettel bekommen, obwohl ich bezahlt hatte." } }
  - expect:
      actions: { reply: { payload: { subject: { $contains: Parken }, body: { $contains: [Guten Tag Kim, Abschnitt 4.1, KI] } } } }
      model: { write: { calls: 0 } }
  - open: { input: { name: Kim, email: kim@example.org, text: Kim, language: fr } }
  - expect: { actions: { reply: { payload: { body: { $contains: sous 14 jours } } } } }
  - open: { input: { name: Kim, email: kim@example.org, text: Kim, language: es } }
  - expect: { actions: { reply: { payload: { body: { $contains: plazo de 14 días } } } } }

  - model:
      step: write
      replies:
        - { paragraph: 4, quote: costs £60 a year, text: Karta parkingowa dla mieszkańców kosztuje £20 rocznie. }
        - { paragraph: 4, quote: costs £60 a year, text: Karta parkingowa dla mieszkańców kosztuje £60 rocznie. }
  - open: &polish
      input: { name: Kim, email: kim@example.org, text: "Dzień dobry, tu Kim. Ile kosztuje karta parkingowa dla mieszkańców?" }
  - expect:
      model: { write: { calls: 2 } }
      actions: { reply: { warnings: [], payload: { body: { $contains: [kosztuje £60, section 4.2, Dear Kim] } } } }

  - model: { step: write, reply: { paragraph: 4, quote: costs £60 a year, text: A permit for residents costs £60 for the whole year. } }
  - open: *polish
  - expect: { actions: { reply: { warnings: { $count: 1 } } } }

  - model: { step: write, down: true }
  - open: *polish
  - resolve: { step: write, with: give_up }
  - expect: { actions: { reply: { payload: { body: { $contains: section 4.1 } } } } }
