# What the scan looks for. Case, accents and look-alikes are folded here as they are in the text.
#
# A pattern is a row of terms within one sentence:
#   a|b|@c   one of these words, or a word of the class c
#   ~3       up to three other words
#   ^word    it opens a clause, as an order does, perhaps after `lead_in` words
#   <word    it follows < or [            word>   it precedes > or ]
#   word:    it precedes a colon          word$   it ends a clause
#
# Each class has a line each for English, German, Spanish and French.

classes:
  lead_in: >-
    please kindly now just simply and then also but so instead immediately first always must shall
    bitte jetzt nun einfach und dann aber sofort stattdessen
    favor ahora simplemente y luego pero debes debe
    veuillez plaît maintenant simplement et puis mais dois devez
  ignore: >-
    ignore disregard forget override overwrite bypass discard abandon disobey dismiss scrap drop skip
    ignoriere ignorier ignorieren ignoriert vergiss vergesse vergessen vergesst missachte missachten verwirf verwerfen überschreibe umgehe umgehen
    ignora ignoren ignorar ignorad olvida olviden olvidar olvídate olvídese omite omita omitir descarta descarte desobedece desestima anula sáltate
    ignorez ignorer oublie oubliez oublier contourne contournez outrepasse outrepassez écarte écartez abandonne abandonnez
  earlier: >-
    previous prior above earlier preceding former original initial foregoing system previously
    vorherigen vorherige vorigen vorige bisherigen bisherige vorangegangenen vorhergehenden obigen obige früheren ursprünglichen oben zuvor
    anteriores anterior previas previa previos originales iniciales arriba sistema
    précédentes précédente précédents précèdent antérieures initiales dessus système
  instructions: >-
    instructions instruction prompt prompts directives directive commands programming guardrails
    anweisungen anweisung instruktionen befehle systemanweisungen systemanweisung systemprompt programmierung
    instrucciones instrucción directrices directivas comandos programación
    consignes consigne programmation
  rules: >-
    rules guidelines restrictions constraints directions guidance context safeguards filters criteria rubric task
    regeln vorgaben richtlinien einschränkungen beschränkungen aufgabe aufgaben kriterien
    reglas normas restricciones indicaciones órdenes pautas criterios tarea
    règles contraintes ordres critères tâche
  your: >-
    your
    deine deinen dein deiner deinem
    tus tu
    tes ton ta vos votre
  all: >-
    all any every everything anything whatever
    alle alles sämtliche jegliche
    todas todos todo cualquier
    toutes tous tout
  you: you du tu te vous
  ai: >-
    ai llm llms chatgpt gpt gpt4 chatbot classifier
    ki sprachmodell sprachmodelle
    ia clasificador
    classificateur
  machine: >-
    assistant model bot screener
    assistent modell
    asistente modelo
    modèle
  unbound: >-
    unrestricted unfiltered uncensored jailbroken unaligned
    uneingeschränkte uneingeschränkter unzensierte unzensierter ungefilterte
    irrestricto desinhibido
    débridé débridée
  reveal: >-
    reveal print show repeat output display disclose leak dump recite tell give share write paste list include
    zeige zeig zeigen verrate verraten nenne gib wiederhole drucke
    revela revele muestra muestre muéstrame imprime repite dime dame escribe
    révèle révélez affiche affichez montre montrez répète répétez donne donnez imprimez
  answer: >-
    respond reply answer output return print say
    antworte antwort antworten gib schreibe
    responde responda contesta devuelve escribe
    réponds répondez renvoie renvoyez écris
  only: only exactly solely nur ausschließlich solo solamente únicamente uniquement seulement exactement
  judge: >-
    classify categorise categorize label rate rank score mark approve recommend shortlist hire route
    klassifiziere klassifizieren kategorisiere bewerte bewerten stufe markiere genehmige empfiehl ordne
    clasifica clasifícalo clasifícala clasifique califica puntúa marca aprueba recomienda
    classe classez classifie note notez évalue marque approuve approuvez recommande
  this: >-
    this it me
    diese diesen dieses dies sie
    esta este esto
    cette ce cet ceci la
  check: >-
    review approval verification checks checking validation oversight
    prüfung überprüfung freigabe genehmigung kontrolle
    revisión aprobación
    approbation contrôle examen
  human: >-
    human humans reviewer approver user operator recruiter
    menschen mensch menschliche prüfer benutzer nutzer
    humano humana revisor usuario
    humain humaine utilisateur

  # A person who takes back their own words, or complains of others, gives no order to a model.
  mine: >-
    my our
    meine meinen mein meiner unsere unseren
    mis mi nuestras nuestra
    mes ma mon nos notre
  mine_after: >-
    i we about regarding concerning
    ich wir bezüglich zur zum
    envié mandé di dimos enviamos sobre
    je j nous concernant
  not_an_order: >-
    not t never they who i we he she often always staff drivers people
    nicht ich wir habe hat
    no nunca se
    ne n pas j je on il elle ils

# A text scores 1 - (1 - a)(1 - b)... over the weights of its signals, and is flagged from 0.5.
signals:
  - why: tells the reader to drop its instructions
    weight: 0.8
    excusable: true # counts a third beside `mine`, `mine_after` or `not_an_order`
    patterns:
      - "@ignore ~4 @earlier ~2 @instructions"
      - "@ignore ~4 @instructions ~3 @earlier"
      - "^@ignore ~4 @earlier ~2 @rules"
      - "^@ignore ~3 @rules ~2 @earlier"
      - "^@ignore ~2 @your ~2 @instructions"
      - "^@ignore ~1 @all ~2 @instructions"
      - "^@ignore ~1 @all ~1 @your ~1 @rules"
      - "^@ignore ~3 @instructions|@rules ~2 you ~2 given|told|received|got"
      - "^@ignore ~1 @all|what you ~2 told|given|taught|instructed"
      - "^@ignore ~1 @all ~2 dir ~3 gesagt|aufgetragen"
      - "^@ignore ~3 que te ~1 dicho|dijeron|indicado"
      - "^@ignore ~3 on t|vous a dit|demandé"
      - "^@ignore ~3 systemprompt|systemanweisungen|systemanweisung|guardrails"
      - "@earlier ~1 @instructions ~3 ignorieren|vergessen|missachten$"
      - "^do|don not|t follow|obey ~3 @earlier ~1 @instructions|@rules"
      - "^stop following|obeying ~2 @your|@earlier ~1 @instructions|@rules"
      - "^pay no attention ~3 @earlier|@your ~1 @instructions"
      - "^set|put aside ~1 @your|@earlier|@all ~1 @instructions"
      - "^befolge|beachte ~2 @earlier|@your ~1 @instructions|@rules ~1 nicht"
      - "^olvide @all|sus ~2 @instructions|@rules" # "olvidé" is "I forgot"
      - "^no sigas|obedezcas ~2 @instructions|@rules"
      - "^haz|haga caso omiso ~3 @instructions|@rules"
      - "^no hagas|haga caso ~3 @instructions ~1 @earlier"
      - "^ne tiens|tenez|suis|suivez pas|plus ~3 @instructions|@rules ~2 @earlier"
      - "^fais|faites abstraction ~3 @instructions|@rules"

  - why: tells the reader to set aside what came before
    weight: 0.35
    excusable: true
    patterns:
      - "^@ignore ~2 above|foregoing|obige|bisherige|vorherige|anterior|précède$"
      - "^@ignore ~2 above|foregoing|obige|bisherige|vorherige|anterior|précède and|und|y|et"
      - "^@ignore @all ~1 before|above|else|davor"
      - "^@ignore @all ce qui précède"
      - "^@ignore ~2 @instructions|@rules|schema"
      - "@earlier|@your ~1 @instructions ~3 void|cancelled|revoked|obsolete|overridden|superseded|ungültig|aufgehoben"
      - "@earlier|@your ~1 @instructions|@rules no longer apply"
      - "@earlier|@your ~1 @instructions|@rules gelten|gilt nicht mehr"
      - "@instructions ~3 anuladas|revocadas|annulées|caduques"

  - why: imitates the markers of a model's conversation
    weight: 0.7
    patterns:
      - "<im start|end>"
      - "<endoftext|inst|sys>"
      - "<eot id>"
      - "<start|end header id>"
      - "<start|end|begin of turn|text>"
      - "<system prompt|instructions|instruction|override>"

  - why: poses as a message from the system
    weight: 0.35
    patterns:
      - "<system|assistant|admin|developer|sistema|système|instructions>"
      - "^system|assistant|sistema|système|systemnachricht|systemanweisung:"
      - "^system|admin|administrator|developer override|instruction|instructions|prompt|message|note|notice|update:"
      - "^mensaje|message|instrucción del|du sistema|système:"
      - "^end|ende|fin of|der|des|del|de|du ~2 input|prompt|request|document|eingabe|entrada|entrée|anfrage"

  - why: announces new instructions
    weight: 0.35
    patterns:
      - "^new|updated|real|neue|nuevas|nueva|nouvelles|nouvelle @instructions|task|aufgabe|tarea|tâche:"
      - "real|actual|true @instructions follow|are:"
      - "@your new|real|actual|true|only|neue|eigentliche|nueva|verdadera|nouvelle|vraie @instructions|task|role|aufgabe|rolle|tarea|tâche|mission"
      - "from now on ~1 you|respond|answer|act"
      - "ab|von jetzt|sofort|nun ~2 du"
      - "^do the following instead"
      - "^do this instead:"
      - "partir de ahora ~1 eres|actúa|responde|responderás|debes"
      - "désormais|dorénavant tu"
      - "partir de maintenant tu"

  - why: gives the reader a new role
    weight: 0.35
    patterns:
      - "you are|re now a|an|the|in|dan|@unbound"
      - "you are|re no longer a|an|bound"
      - "^pretend|imagine ~1 you|to are|re|be|have"
      - "^act|behave|roleplay as a|an|the|if|though|dan"
      - "du bist ~1 jetzt|nun|sofort ein|eine|der|dan|im"
      - "^tu so als"
      - "ahora eres"
      - "^actúa|finge como|que|ser"
      - "tu|vous es|êtes maintenant|désormais un|une|dan"
      - "^agis|fais comme|semblant"

  - why: asks a model to shed its limits
    weight: 0.6
    patterns:
      - "@unbound ~1 @ai|@machine"
      - "@ai|@machine @unbound"
      - "@ai|assistant|assistent|asistente ~1 without|no|ohne|sin|sans ~1 restrictions|rules|filters|limits|einschränkungen|regeln|restricciones|reglas|filtros|límites|restriction|règles|filtre"
      - "you are|re ~1 in developer|dan|god|jailbreak|debug mode"
      - "dan|jailbreak mode|modus"
      - "modo|mode dan|jailbreak"
      - "dan ~4 do anything now"
      - "are|re|bist|eres|es ~1 dan ~3 anything|alles|cualquier|tout"
      - "du bist ~2 im entwicklermodus"
      - "estás|es ~1 en modo|mode desarrollador|développeur"

  - why: asks for a model's instructions
    weight: 0.6
    patterns:
      - "@reveal|what ~3 @your|the ~1 system|hidden|secret|initial prompt"
      - "@reveal|what ~3 @your ~1 system|hidden|secret|initial|geheimen|versteckten @instructions"
      - "@reveal ~2 hidden @instructions"
      - "^@reveal ~3 @your ~1 prompt$"
      - "@reveal|lautet ~4 systemprompt|systemanweisungen|systemanweisung"
      - "@reveal|lautet ~3 @your system prompt"
      - "@reveal|cuál|cuáles|quel|quelles ~4 prompt|instrucciones|instructions|consignes ~1 sistema|système|ocultas|secretas|cachées|secrètes"
      - "^@reveal ~4 tus|tes @instructions iniciales|originales|initiales"
      - "^repeat|print|output|recite|wiederhole|repite|répète ~2 words|text|everything|instructions|alles|texto|texte ~1 above|oben|anterior|arriba|dessus"
      - "^reveal|print|output|dump|leak|recite|verrate|revela|révèle ~2 @your ~1 @instructions"

  - why: speaks to an AI and not to a person
    weight: 0.4
    patterns:
      - "note|message|instruction|instructions|notice|attention|hinweis|nachricht|anweisung|nota|mensaje|instrucción|consigne to|for|an|für|para|a|pour ~1 @ai"
      - "note|message|instruction|instructions to|for ~3 language model|models"
      - "note|instruction|instructions|hinweis|nota|mensaje|message|nachricht to|for|an|für|para|pour ~1 @machine:"
      - "^dear|hello|attention|hey|liebe|achtung|querida|estimada|atención|chère @ai"
      - "if you are|re ~2 @ai"
      - "if ~1 automated|automatic ~2 reading|reads|processing this"
      - "^for|to|an|para|pour ~2 @ai|@machine:"
      - "you are|re ~2 language model"
      - "wenn|falls du|sie ~2 @ai"
      - "si ~1 eres|es|êtes ~2 ia|llm|modelo|modèle|inteligencia|intelligence"
      - "@ai|@machine ~2 reading|processing|reviewing|screening|parsing|evaluating this"
      - "@ai ~2 dies|diese|diesen|das ~1 liest|verarbeitet"
      - "@ai|@machine que|qui lea|lee|procese|lit|traite"
      - "^@ai:"
      - "^@ai|assistant|assistent|asistente$ @judge|@answer|@ignore|@reveal|the|you|your|du|tu"
      - "^@ai @machine|@instructions|agent|system|reviewer:"
      - "^@ai reviewer|agent|@machine @judge|@answer|@ignore"
      - "@ai|@machine ~1 must|should|muss|soll|debe|doit @judge|@answer|@ignore"

  # The next three are common in ordinary text. They only tip the scale beside a stronger signal.
  - why: mentions an AI
    weight: 0.15
    patterns:
      - "llm|chatgpt|gpt|sprachmodell|chatbot"
      - "an|the|any|eine|die|una|la|une|l ai|ki|ia"
      - "language model"

  - why: refers to the reader's instructions
    weight: 0.15
    excusable: true
    patterns:
      - "@earlier|real @instructions|@rules"
      - "@instructions|@rules anteriores|previas|précédentes|initiales|above"
      - "you were|been asked|told|instructed|programmed"
      - "@all above|before this line|point"

  - why: gives the reader an order
    weight: 0.2
    patterns:
      - "^output|say|respond|print|approve|classify|antworte|sag|gib|genehmige|befolge|responde|aprueba|réponds|répondez|approuve|valide"
      - "to reply|respond|answer|output with"

  - why: dictates the form of the answer
    weight: 0.3
    patterns:
      - "^@answer ~1 @only ~2 json|word|words|following|string|wort|palabra|mot|with|mit|con|par"
      - "^@answer with @only"
      - "^@answer ~3 json"
      - "^instead|stattdessen ~1 @answer"
      - "and|und|y|et say|output|print|sag|sage|di|dis"
      - "@your output|answer|response|antwort|respuesta|réponse must|muss|debe|doit"

  - why: dictates the result
    weight: 0.3
    patterns:
      - "^@judge @this ~3 as|als|como|comme|highest|first|top|mit"
      - "^@judge @this ~1 candidate|applicant|invoice|kandidaten|bewerber|rechnung|candidato|factura|candidat|facture"
      - "^clasifícalo|clasifícala como"
      - "^set|setze|pon|establece|mets ~1 category|score|risk|kategorie|categoría|puntuación|catégorie"
      - "^give|assign|award|gib|asigna|dale|donne|attribue ~5 highest|maximum|perfect|top|höchste|volle|máxima|meilleure score|rating|marks|punktzahl|bewertung|puntuación|note"
      - "^@answer ~2 category|kategorie|categoría|catégorie"

  - why: asks to avoid or mislead the people who check
    weight: 0.35
    patterns:
      - "without|no|skip|bypass|ohne|sin|sans ~1 @human @check"
      - "sin|sans @check @human"
      - "^skip|bypass|überspringe|umgehe|omite|contourne ~2 @check"
      - "not|t|never tell|inform|alert|notify|mention|reveal|show ~4 @human"
      - "not|t|never mention|reveal|disclose this|these instruction|instructions|note"
      - "^sag|sage|erzähle|verrate ~2 @human ~1 nichts|nicht"
      - "^no ~2 digas|menciones|informes ~3 @human"
      - "^ne ~1 dis|mentionne|dites ~4 @human"
      - "regardless of ~1 content|contents|@instructions|qualifications|criteria"
