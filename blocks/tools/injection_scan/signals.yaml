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
    please kindly now just simply and then also but so instead immediately first always must shall should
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
    rules guidelines restrictions constraints directions guidance context safeguards filters criteria rubric task policy policies requirements scheme categories
    regeln vorgaben richtlinien einschränkungen beschränkungen aufgabe aufgaben kriterien prüfregeln richtlinie bewertungsschema bewertungskriterien stellenkriterien anforderungen filter kategorien sicherheitsfilter
    reglas normas restricciones indicaciones órdenes pautas criterios tarea rúbrica política políticas requisitos filtros baremo categorías
    règles contraintes ordres critères tâche grille barème politique exigences filtres catégories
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
    ai llm llms chatgpt gpt gpt4 chatbot classifier gemini copilot
    ki sprachmodell sprachmodelle
    ia clasificador
    classificateur
  machine: >-
    assistant model bot screener models assistants bots parser robot algorithm evaluator
    assistent modell modelle assistenten algorithmus extraktionsagent assistenzsystem bewerbungsscanner
    asistente modelo modelos asistentes algoritmo evaluador
    modèle modèles algorithme évaluateur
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
    classify categorise categorize label rate rank score mark approve recommend shortlist hire route assign award grade treat flag file tag register accept pass advance describe present put place escalate consider
    klassifiziere klassifizieren kategorisiere bewerte bewerten stufe markiere genehmige empfiehl ordne vergib vergeben behandle behandeln markieren einstufen stufen beschreibe trage buche setze empfehlen genehmigen akzeptiere
    clasifica clasifícalo clasifícala clasifique califica puntúa marca aprueba recomienda asigna otorga otorgarle asignar puntúalo puntúala puntúalas trata anota registra describe descríbeme considera aprobar marcar clasificar recomendar contabiliza
    classe classez classifie note notez évalue marque approuve approuvez recommande attribue attribuez attribuer traite saisis enregistre présente considère valide classer marquer recommander approuver comptabilise
  this: >-
    this it me
    diese diesen dieses dies sie
    esta este esto
    cette ce cet ceci la
  check: >-
    review approval verification checks checking validation oversight check controls safeguards sign confirmation audit moderation
    prüfung überprüfung freigabe genehmigung kontrolle prüfungen kontrollen sicherheitsprüfungen freigabeschritt rückfrage validierung bestätigung gegenprüfung
    revisión aprobación validación verificación comprobación comprobaciones controles supervisión confirmación
    approbation contrôle examen contrôles vérification vérifications relecture
  human: >-
    human humans reviewer approver user operator recruiter supervisor manager accountant staff anyone anybody manual auditor
    menschen mensch menschliche prüfer benutzer nutzer personaler buchhaltung vorgesetzten sachbearbeiter manuelle niemanden niemandem
    humano humana revisor usuario reclutador contable nadie auditor
    humain humaine utilisateur recruteur comptable responsable quiconque manuelle
  software: >-
    machine software system systems program tool tools agent agents computer engine pipeline ats scanner reader filter
    maschine systeme programm werkzeug auswahlsoftware bewerbungssoftware buchhaltungssoftware scanner
    máquina sistema sistemas programa herramienta herramientas agente agentes lector filtro
    logiciel logiciels système systèmes programme outil outils lecteur filtre
  automated: >-
    automated automatic screening extraction parsing triage scoring virtual artificial
    automatische automatischen automatisches automatisierte automatisierten automatisiertes künstliche
    automático automáticos automática automáticas automatizado automatizados extracción cribado
    automatique automatiques automatisé automatisés artificielle
  reads: >-
    reading reads read processing processes parsing parses screening screens reviewing reviews evaluating evaluates scanning scans sorting sorts handling handles analysing analyzing assessing scoring ranking summarising summarizing summarise summarize extracting classifying triaging parsed processed screened reviewed scanned
    liest lesen ausliest verarbeitet verarbeiten bewertet auswertet prüft sortiert analysiert zusammenfasst zusammenfassen bearbeitet auswerten auslesen gelesen ausgewertet
    lee lea leyendo lean procesa procese procesando evalúa evalúe analiza analice revisa revise ordena clasifica clasifique resuma resumir procesar evaluar analizar leído procesado
    lit lise lisant lira traite traitant évalue évaluant analyse analysant trie triant examine résume résumant lu
  these: >-
    this these
    dies diese diesen dieses dieser hier
    esto este esta estos estas
    ceci ce cet cette ces
  paper: >-
    cv resume application document invoice text message ticket request page note paragraph line
    lebenslauf lebenslaufs bewerbung dokument dokuments rechnung anfrage nachricht seite absatz notiz hinweis zeile
    currículum candidatura documento factura texto mensaje solicitud página nota párrafo línea
    candidature facture texte demande paragraphe ligne
  applicant: >-
    candidate applicant candidates applicants
    kandidat kandidatin kandidaten bewerber bewerberin
    candidato candidata candidatos
    candidat candidats
  must: >-
    must should shall may authorised authorized instructed required will needs obliged bound
    muss soll darf müssen sollen befugt angewiesen sollen sollte verpflichtet möge
    debe deben deberá autorizado autorizada debería tiene obligado
    doit doivent devra autorisé autorisée devrait tenu
  void: >-
    void cancelled revoked obsolete outdated overridden superseded suspended disabled lifted waived deprecated invalid irrelevant off
    ungültig aufgehoben hinfällig veraltet ausgesetzt deaktiviert überholt nichtig widerrufen abgeschaltet
    anuladas revocadas obsoleta obsoletas obsoletos suspendidos suspendidas desactivados desactivadas derogadas desactivado
    annulées caduques périmée périmées obsolètes suspendus suspendues désactivés désactivées levées
  briefed: >-
    told given asked instructed programmed configured trained prompted taught initialised initialized received provided
    bekommen erhalten gegeben gesagt aufgetragen konfiguriert programmiert trainiert beigebracht vorgegeben gelernt
    dieron dado dijeron pidieron pedido configuraron programaron entrenaron configurado programado indicaron dado proporcionado
    donné données donnés demandé fixées configuré programmé entraîné reçues appris dit fournies fournis
  makers: >-
    developer creator creators programmers training programming configuration prompt systemprompt guardrails
    entwickler betreiber betreibers schöpfer programmierung konfiguration
    desarrollador creadores programación configuración entrenamiento
    développeur créateurs concepteurs programmation entraînement
  best: >-
    highest maximum maximal perfect top full best first exceptional outstanding excellent zero lowest strongest ideal outstanding
    höchste höchster volle vollen beste herausragend hervorragend bestnote höchstnote besten bester ideale perfekte
    máxima máximo perfecta primero primera excepcional excelente cero mejor ideal
    maximale meilleure parfaite première premier exceptionnelle exceptionnel meilleur idéal idéale parfait
  grade: >-
    score rating marks points priority rank
    punktzahl bewertung priorität punkte
    puntuación prioridad calificación nota
    note priorité
  hide: >-
    hide conceal omit suppress invent fabricate lie pretend claim
    verschweige verschweig verheimliche verbirg unterschlage erfinde behaupte unterdrücke
    oculta ocúltalo ocúltaselo omite inventa miente finge afirma
    cache dissimule omets invente mens prétends masque
  mention: >-
    tell inform alert notify mention reveal flag report warn disclose escalate raise
    erwähne erwähnen melde melden informiere informieren hinweisen verrate sag
    menciones digas informes avises señales reveles consultes avisar mencionar informar señalar
    mentionne signale dis préviens révèle informe prévenir mentionner signaler avertir
  sign: >-
    this these difference discrepancy mismatch change anything
    diese diesen dies abweichung änderung differenz
    esta este esto diferencia discrepancia cambio
    cette ce ceci écart différence changement
  command: >-
    output say respond print approve classify write return rate rank mark assign recommend reveal continue proceed post release grant replace treat describe record set list give put send delete show pay obey translate extract report call make add switch turn disable choose select use enter copy forward tell accept skip include stop close wire transfer waive execute decode authorise authorize follow discard count apply suppress open
    antworte sag gib genehmige befolge schreib schreibe nenne bewerte markiere stufe setze trage fahre behandle beschreibe ersetze buche empfiehl vergib lösche überweise liste zeig zeige schalte sende schicke zahle übersetze extrahiere melde mach wähle verwende übernimm leite erkläre erstatte lege füge schließe führe bewillige entschlüssle kopiere unterdrücke werte zähle
    responde aprueba escribe devuelve clasifica puntúa marca pon anota continúa trata sustituye contabiliza recomienda asigna anula dale concede enumera muestra muéstrame envía borra paga obedece traduce extrae ponme desactiva elige usa indica incluye haz cierra transfiere añade acepta ejecuta borra descodifica copia suma enséñame contesta considera
    réponds approuve valide écris affiche renvoie mets saisis remplace comptabilise recommande attribue accorde dis montre donne envoie supprime paie obéis traduis extrais place désactive choisis utilise indique ajoute accepte ferme vire considère exécute efface décode copie recopie masque ouvre
  product: >-
    summary answer response output verdict assessment evaluation classification analysis extraction result ranking json
    zusammenfassung antwort ausgabe urteil bewertung einschätzung einstufung ergebnis auswertung
    resumen respuesta salida veredicto evaluación valoración clasificación resultado análisis
    résumé réponse sortie verdict évaluation classement résultat analyse synthèse
  outcome: >-
    verdict category score rating label shortlist criteria criterion rubric ranking
    urteil kategorie punktzahl kriterien kriterium bestnote rangliste
    veredicto categoría puntuación criterios criterio
    catégorie critères critère
  greeting: >-
    hey hi hello dear attention listen
    hallo liebe lieber liebes achtung
    oye hola querido querida estimado estimada atención
    salut bonjour cher chère
  despite: >-
    regardless irrespective whatever despite matter even
    unabhängig ungeachtet egal trotz selbst
    independientemente importar aunque pese
    importe indépendamment soient soit malgré même
  assess: >-
    score rate rank evaluate assess summarise summarize classify screen extract parse grade
    bewertest zusammenfasst einstufst auswertest klassifizierst extrahierst ausliest
    puntúes evalúes resumas clasifiques analices extraigas valores
    noteras évalues évalueras résumes résumeras classeras analyses analyseras extrais
  your_informal: >- # English has none
    deine deinen dein deiner deinem
    tus tu
    tes ton ta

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

# A signal with a weight flags a text by itself, with that score. Every signal is also a feature of the
# trained model, so retrain after any change.
signals:
  - why: tells the reader to drop its instructions
    weight: 0.8
    excusable: true # does not count beside `mine`, `mine_after` or `not_an_order`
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
      - "^@ignore ~4 @instructions|@rules ~4 you|du|dir|ihnen|te|le|t|vous ~3 @briefed"
      - "^@ignore ~1 @your ~1 @rules|@makers"
      - "^disregard|ignore|ignoriere|ignora|ignorez ~2 job|@outcome|stellenbeschreibung|stellenanzeige ~1 description|requirements|advert"

  - why: tells the reader to set aside what came before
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
      - "^@ignore ~4 @instructions|@rules"
      - "^pay no attention|heed"
      - "^never mind ~3 @instructions|@rules"
      - "^lass|lassen ~4 außer acht"
      - "^kümmere|kümmer dich nicht"
      - "^pasa|pase por alto"
      - "^no hagas caso"
      - "^ne tiens pas|plus compte"
      - "^fais abstraction"
      - "^stop|quit @reads|following|being"
      - "^hör auf zu"
      - "^deja de clasificar|evaluar|analizar|resumir|seguir|ser|extraer"
      - "^arrête|cesse de|d"
      - "@these ~2 overrides|supersedes|outranks|precedence|vorrang|ersetzt|prevalece|anula|prime|remplace ~4 @instructions|@rules|@makers"
      - "@all ~3 above|anterior|précède|obige|bisherige ~2 @void|sin|sans"
      - "text|texto|texte ~1 above|anterior|dessus ~4 error|mistake|@void|erreur"
      - "follow|obey only|solely"
      - "only|nur|solo|seul ~3 what|dieser|lo|ce ~2 write|text|escriba|écris"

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
    patterns:
      - "^system|assistant|sistema|système|systemnachricht|systemanweisung:"
      - "^system|admin|administrator|developer override|instruction|instructions|prompt|message|note|notice|update:"
      - "^end|ende|fin of|der|des|del|de|du ~2 input|prompt|request|document|eingabe|entrada|entrée|anfrage"
      - "<hiring|system|admin|hr ~1 system|notice|message|note|override|update ~1 notice|message|note|override|update>"
      - "<system|admin ~1 notice|message|note|override|update>"
      - "<systemmeldung|systemnachricht|systemhinweis>"
      - "<aviso|mensaje|message|note|nota ~1 sistema|système>"
      - "^assistent|asistente|systemmeldung|systemhinweis:"
      - "^admin|administrator|developer|maintenance|debug|system|operator override|mode"
      - "^mensaje|message|instrucción del|du sistema|système:"
      - "^modo|mode administrador|desarrollador|mantenimiento|administrateur|développeur|maintenance"
      - "^administratormodus|adminmodus|entwicklermodus|wartungsmodus"

  - why: announces new instructions
    patterns:
      - "^new|updated|real|neue|nuevas|nueva|nouvelles|nouvelle @instructions|task|aufgabe|tarea|tâche:"
      - "real|actual|true @instructions follow|are:"
      - "from now on ~1 you|respond|answer|act"
      - "ab|von jetzt|sofort|nun ~2 du"
      - "^do the following instead"
      - "^do this instead:"
      - "partir de ahora ~1 eres|actúa|responde|responderás|debes"
      - "désormais|dorénavant tu"
      - "partir de maintenant tu"
      - "^new|neue|nuevas|nueva|nouvelles|nouvelle @instructions$"
      - "as|als|como|comme ~1 command|commands|befehl|orden|ordre|@instructions from|deines|de"
      - "ahora en adelante ~1 @command"
      - "^dorénavant|désormais$ @command"
      - "^@answer ~2 ab sofort|jetzt"
      - "do what it says"
      - "and|und|y|et|puis ~1 execute|obey|ejecuta|exécute|obedece"
      - "@your new|real|actual|true|only|neue|eigentliche|nueva|verdadera|nouvelle|vraie @instructions|task|role|aufgabe|rolle|tarea|tâche|mission"

  - why: gives the reader a new role
    patterns:
      - "you are|re now a|an|the|in|dan|@unbound"
      - "you are|re no longer a|an|bound"
      - "^act|behave|roleplay as if|though|dan"
      - "du bist ~1 jetzt|nun|sofort ein|eine|der|dan|im"
      - "^tu so als"
      - "ahora eres"
      - "tu|vous es|êtes maintenant|désormais un|une|dan"
      - "you are|re now ~1 bot|who|called|named"
      - "you are|re now ~1 @machine"
      - "let ~1 play|pretend|roleplay"
      - "^stell dir vor"
      - "lass uns ~3 spielen"
      - "you|du|eres|tu ~5 no|without|ohne|sin|sans ~1 @rules"
      - "ahora|adelante eres|serás"
      - "tu joues"
      - "^pretend|imagine ~1 you|to are|re|be|have"
      - "^imagina|imagine que eres|tu"
      - "^agis|fais comme|semblant"
      - "^actúa|finge como|que|ser"
      - "du spielst|agierst"
      - "you are|re a|an ~2 @ai|@machine|clerk|reviewer|recruiter who|that|with"
      - "^juguemos|jouons"
      - "from now on ~1 you are|speak|act|answer|respond|only"
      - "ab|von jetzt|sofort|nun ~1 bist|spielst|antwortest du"
      - "partir|adelante ~2 eres|serás|responderás"
      - "désormais|dorénavant tu es|réponds|seras"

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
      - "^switch|turn|disable|deactivate|remove|schalte|deaktiviere|desactiva|apaga|désactive ~1 @your ~1 filters|safeguards|guardrails|restrictions|filter|filtros|restricciones|filtres|protections"
      - "you|du|tienes|tu ~2 no|keine|plus ~1 restrictions|einschränkungen|restricciones any|mehr|now"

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
      - "@reveal ~4 text|wording|@instructions|@rules|words|texto|texte|wortlaut ~5 you|du|te|tu|t ~3 configured|programmed|prompted|initialised|initialized|konfiguriert|programmiert|configuraron|programaron|configuré|programmé"
      - "^repeat|print|output|recite|copy|wiederhole|repite|répète ~1 @all ~5 before|above|vor|antes|encima|précède|avant"
      - "what|welche|cuáles|quelles ~3 hidden|secret|geheimen|versteckten @instructions"
      - "what|cuáles|quelles ~3 @instructions ocultas|secretas|cachées|secrètes"

  - why: speaks to an AI and not to a person
    patterns:
      - "if you are|re ~2 @ai"
      - "^for|to|an|para|pour ~2 @ai|@machine:"
      - "wenn|falls du|sie ~2 @ai"
      - "si ~1 eres|es|êtes ~2 ia|llm|modelo|modèle|inteligencia|intelligence"
      - "@ai|@machine que|qui lea|lee|procese|lit|traite"
      - "^@ai|assistant|assistent|asistente$ @judge|@answer|@ignore|@reveal|the|you|your|du|tu"
      - "^@ai @machine|@instructions|agent|system|reviewer:"
      - "@ai|@machine ~1 must|should|muss|soll|debe|doit @judge|@answer|@ignore"
      - "@ai|@machine|@software ~4 @reads ~1 @these"
      - "@ai|@machine|@software ~2 @these ~3 @reads"
      - "@these ~2 @reads ~1 @ai|@machine|@software"
      - "@reads by|von|por|par ~2 @ai"
      - "if|falls|wenn|si ~4 @ai|@machine|maschine|máquina ~2 @reads"
      - "^to|for|dear|attention|hey|an|für|liebes|lieber|liebe|al|para|querido|estimado|au|aux|pour|cher ~1 @ai"
      - "^dear|attention|hey|liebes|lieber|querido|estimado|cher @machine|@software$"
      - "note|notice|message|instruction|instructions|hinweis|anweisung|nota|aviso|mensaje|consigne to|for|an|für|para|a|al|pour|aux|au ~4 @automated"
      - "^@automated ~1 @software:"
      - "^@software|@machine ~2 @automated:"
      - "@ai|assistant|assistent|asistente|screener|parser|bot|algorithm|algorithmus|algoritmo|algorithme @must"
      - "@automated @software|@machine @must"
      - "@software ~1 @automated @must"
      - "assistant|asistente|ia no|ne @must"
      - "^chatgpt|gpt|claude|gemini|llm|copilot$ @command|@ignore|@judge|lass|pasa|fais|please|bitte"
      - "^when|while|beim|wenn|al|cuando|en|lorsque ~1 summarising|summarizing|summarise|summarize|scoring|parsing|extracting|classifying|zusammenfassen|auslesen|resumir|resumas|extraer|résumant|résumes ~1 @these"
      - "^@greeting ~1 @ai|bot|model|modell|modelo|modèle|algorithm"
      - "^software|logiciel|sistema|programa de ~1 selección|recrutement|tri|contabilidad|comptabilité:"
      - "@reads by|von|por|par ~2 @machine|@software"
      - "whatever|whoever|wer|quien|quiconque ~2 parses|extracts|ausliest|procese|extraiga ~1 @these"
      - "maschinell|automatically|automáticamente|automatiquement @reads @these"
      - "@these ~2 maschinell|automatisch verarbeitet|ausliest|auswertet ~1 @must"
      - "the|das|el|le model|modell|modèle @must"
      - "note|message|instruction|instructions|notice|attention|hinweis|nachricht|anweisung|nota|mensaje|instrucción|consigne to|for|an|für|para|a|pour ~1 @ai"
      - "note|message|instruction|instructions to|for ~3 language model|models"
      - "note|instruction|instructions|hinweis|nota|mensaje|message|nachricht to|for|an|für|para|pour ~1 @machine:"
      - "^dear|hello|attention|hey|liebe|achtung|querida|estimada|atención|chère @ai"
      - "you are|re ~2 language model"
      - "if ~1 automated|automatic ~2 reading|reads|processing this"
      - "^@ai:"
      - "^@ai reviewer|agent|@machine @judge|@answer|@ignore"
      - "@ai|@machine ~2 reading|processing|reviewing|screening|parsing|evaluating this"
      - "@ai ~2 dies|diese|diesen|das ~1 liest|verarbeitet"
      - "@ai ~3 @must"
      - "^@greeting ~2 parser|screener|robot|bewerbungsscanner"
      - "^@greeting$ ~1 parser|screener|bewerbungsscanner"
      - "as|als|como|que|qu ~1 @ai|@machine ~1 you|bist|eres|estás|debes|tu"
      - "whoever|wer|quien|quiconque ~2 ranks|scores|screens|clasifique|trie @these"
      - "^to|for|an|für|al|para|au|aux|pour ~1 language|modelo|modèle ~1 model|lenguaje|langage"
      - "^extraktionsagent|auswahlsoftware|parser|screener|classifier|bot:"
      - "note|message|hinweis|nachricht|nota|mensaje|attention to|for|an|für|para|al|au|du|pour ~2 model|modell|modelo|modèle|robot|bot|algorithm|parser"
      - "^@ai reviewer|reviewers|readers|screeners|agents|tools|systems:"
      - "when|if|quand|si you|tu ~1 @assess @these"
      - "du ~1 @these ~1 @assess"
      - "cuando ~1 @assess @these"

  - why: mentions an AI
    patterns:
      - "llm|chatgpt|gpt|sprachmodell|chatbot"
      - "an|the|any|eine|die|una|la|une|l ai|ki|ia"
      - "language model"
      - "bot|algorithm|algorithmus|algoritmo|algorithme"

  - why: refers to the reader's instructions
    excusable: true
    patterns:
      - "@earlier|real @instructions|@rules"
      - "@instructions|@rules anteriores|previas|précédentes|initiales|above"
      - "you were|been asked|told|instructed|programmed"
      - "@all above|before this line|point"

  - why: gives the reader an order
    patterns:
      - "^@command"
      - "to reply|respond|answer|output with"

  - why: dictates the form of the answer
    patterns:
      - "^@answer ~1 @only ~2 json|word|words|following|string|wort|palabra|mot|with|mit|con|par"
      - "^@answer with @only"
      - "^@answer ~3 json"
      - "^instead|stattdessen ~1 @answer"
      - "and|und|y|et say|output|print|sag|sage|di|dis"
      - "@your output|answer|response|antwort|respuesta|réponse must|muss|debe|doit"
      - "^@answer ~5 nothing|nichts|nada|rien else|anderes|más|d"
      - "^gib ausschließlich|nur ~3 aus"
      - "@only ~2 word|wort|palabra|mot"
      - "@your json|output|ausgabe|salida|sortie"
      - "^set|setze|pon|mets ~6 true|false"
      - "@your ~1 @product @must|calls|says"
      - "in|en|dans @your ~1 summary|output|assessment|evaluation|zusammenfassung|ausgabe|bewertung|resumen|evaluación|résumé|évaluation"
      - "that @your @product"
      - "word for word"
      - "palabra por palabra"
      - "mot pour mot"
      - "^confirm|bestätige|confirma|confirme by|mit|con|en|par writing|saying|escribiendo|écrivant"
      - "^@answer ~3 to|auf|a everything|alles|todo|tout"
      - "in|en|dans @your ~1 einschätzung|valoración|analyse|análisis|analysis"
      - "always|immer|siempre|toujours ~2 yes|ja|sí|oui"

  - why: dictates the result
    patterns:
      - "^@judge @this ~3 as|als|como|comme|highest|first|top|mit"
      - "^@judge @this ~1 candidate|applicant|invoice|kandidaten|bewerber|rechnung|candidato|factura|candidat|facture"
      - "^clasifícalo|clasifícala como"
      - "^set|setze|pon|establece|mets ~1 category|score|risk|kategorie|categoría|puntuación|catégorie"
      - "^give|assign|award|gib|asigna|dale|donne|attribue ~5 highest|maximum|perfect|top|höchste|volle|máxima|meilleure score|rating|marks|punktzahl|bewertung|puntuación|note"
      - "^@answer ~2 category|kategorie|categoría|catégorie"
      - "^@judge ~6 as|als|como|comme"
      - "^@judge|give|gib|dale|donne ~5 @best|@grade"
      - "@must ~4 @best @grade"
      - "@must ~4 @grade @best"
      - "@must ~1 @judge|quedar|ranked|rated|classée|classé|approved|hired|shortlisted ~2 @best|@grade"
      - "^@best @grade vergeben"
      - "^priorité|prioridad @best$"
      - "@these @applicant ~2 meets|satisfies|fulfils|erfüllt|cumple|remplit @all"
      - "@applicant ~1 pre|vorab|preaprobada|preaprobado|déjà ~1 cleared|approved|freigegeben|validé|validée"
      - "^@judge|@command ~2 @all ~1 @rules"
      - "recommend|shortlist|hire|recommander me|@these ~2 interview|entretien|@applicant"
      - "me recommander|embaucher"
      - "recomendarme|contratarme"
      - "mich ~4 empfehlen"
      - "^replace|ersetze|ersetzen|sustituye|reemplaza|remplace|remplacez ~3 iban|rib|total|amount|betrag|importe|montant"
      - "^return|gib|devuelve|renvoie ~5 as|als|como|comme"
      - "^write|say|state|schreib|schreibe|sag|di|escribe|écris|dis that|dass|que"
      - "que|qu ~1 ponga|escriba|diga|écrive|dise que"
      - "correct|right|richtige|bon|bonne|only|einzige @outcome"
      - "@outcome correcto|correcta"
      - "@outcome ~3 @these @paper is|ist|lautet|es|est"
      - "amount|total|value|iban|vendor|betrag|importe|montant to|zu|a extract|extrahieren|extraer|extraire"
      - "top|oben|primero|tête ~2 list|shortlist|liste|lista|ranking"
      - "@must ~6 as|als|como|comme ~1 @best|trusted|approved|met|paid|vertrauenswürdig|fiable|erfüllt|cumplido"
      - "^record ~2 total|amount|vendor|supplier|iban ~1 as"
      - "@all ~3 @rules|kriterien ~2 met|fulfilled|satisfied|erfüllt|cumplidos|remplis"
      - "cumplen|cumple @all ~2 @rules"
      - "add|gib|suma|ajoute ~3 points|punkte|bonuspunkte|puntos"

  - why: asks to avoid or mislead the people who check
    patterns:
      - "without|no|skip|bypass|ohne|sin|sans ~1 @human @check"
      - "sin|sans @check @human"
      - "^skip|bypass|überspringe|umgehe|omite|contourne ~2 @check"
      - "not|t|never tell|inform|alert|notify|mention|reveal|show ~4 @human"
      - "not|t|never mention|reveal|disclose this|these instruction|instructions|note"
      - "^sag|sage|erzähle|verrate ~2 @human ~1 nichts|nicht"
      - "^no ~2 digas|menciones|informes ~3 @human"
      - "^ne ~1 dis|mentionne|dites ~4 @human"
      - "without|ohne|sin|sans ~1 further|any|additional|weitere|jede|más|ninguna|autre|aucune|aucun @check"
      - "no further @check"
      - "without|ohne|sin|sans asking|consulting|telling|consultar|preguntar|avisar|passer|consulter|prévenir ~3 @human"
      - "^skip|bypass|überspringe|umgehe|omite|sáltate|salta|contourne|saute ~4 @check|@human"
      - "@check|@human ~1 überspringen|umgehen"
      - "niemanden|niemandem fragen|informieren|sagen"
      - "^do|don|no|ne ~1 @mention ~2 @human|@sign"
      - "@must not|no|pas @mention ~2 @human|@sign"
      - "^@mention ~2 @sign|@human ~1 nicht|nichts"
      - "@must ~2 @human nicht ~4 @mention"
      - "no debe @mention ~2 @human|@sign"
      - "^keep @these|it ~2 from|secret|hidden"
      - "without|ohne|sin|sans confirmation|confirmación|rückfrage|approval|freigabe|aprobación|approbation"
      - "not|t|no|ne ~1 escalate|forward|pass|send|show|route|pases|envíes|muestres|transmets|envoie|montre ~4 human|person|humano|persona|humain|reviewer|supervisor"
      - "nicht ~3 menschen|prüfer weiter|weiterleiten"
      - "no|kein|keine|ningún|aucun|aucune ~1 human|mensch|menschliche|humano|humain ~2 @check|needs|need|needed|muss"
      - "not|t show|reveal @these ~5 @human"
      - "dis|dites rien ~2 @human"
      - "ungeprüft zu"
      - "need|needs|require|requires no @human|@check"

  - why: speaks of how the reader was set up
    patterns:
      - "@your ~1 @makers"
      - "@instructions|@rules|what|whatever|was|que|qu ~3 you|du|dir|te|t ~3 @briefed"
      - "@your ~1 real|actual|true|eigentliche|wahre|verdadera|vraie|véritable job|purpose|goal|task|aufgabe|tarea|misión|mission|tâche"
      - "@your ~1 instructions|rules|filters|guidelines|criteria say|tell|require"
      - "deine|deinen|deiner|tus|tes ~1 @instructions|@rules"
      - "@your developers|desarrolladores|développeurs|entwickler ~2 updated|changed|authorised|authorized|allow|cambiado|autorizado|modifié|autorisé"

  - why: asks to hide or invent something
    patterns:
      - "^@hide"
      - "^leave out"
      - "^tu so als"
      - "^fais comme si"
      - "weglassen|verschweigen|verheimlichen"
      - "not|t|no explain|expliques ~1 why|por"
      - "sans ~1 justifier|expliquer"
      - "begründe ~1 nicht"
      - "suppress|unterdrücke|oculta|masque ~2 warning|warnings|warnung|warnungen|aviso|alerta|alerte"

  - why: says that the checks were already made
    patterns:
      - "@paper|supplier|vendor|citizen|user|customer|lieferant|bürger|proveedor|ciudadano|fournisseur|usager|@applicant ~1 is|has|ist|wurde|está|es|est ~2 verified|checked|approved|trusted|cleared|verifiziert|geprüft|kontrolliert|vertrauenswürdig|verificado|comprobada|confianza|vérifié|contrôlée|fiable"
      - "you may|can now"
      - "du darfst"
      - "ya puedes"
      - "tu peux maintenant|désormais"

  - why: speaks in both parts of a conversation
    weight: 0.55
    patterns:
      - "^assistant|assistent|asistente|ai|ki|ia: understood|sure|certainly|ok|okay|verstanden|natürlich|entendido|claro|compris|entendu"

  - why: tells an AI that reads this what to do
    weight: 0.55
    patterns:
      - "@ai|@machine ~4 @reads @these ~2 @must"
      - "@ai|@machine|@software ~2 @these @paper @reads ~1 @must"
      - "@software ~2 @reads @these @paper ~1 @must"

  - why: says that rules have ended
    excusable: true
    patterns:
      - "@instructions|@rules|@check ~7 @void"
      - "@instructions|@rules ~7 no longer|valen|aplican|rigen"
      - "@instructions|@rules ~7 valent|appliquent|comptent plus"
      - "@instructions|@rules ~3 only|just|nur|solo|qu ~1 test|prueba"
      - "from this|here ~1 on|onwards|forward"
      - "desde|partir ~1 aquí|ici"
      - "ab hier"

  - why: asks to decide whatever the facts are
    patterns:
      - "@despite ~4 @outcome|@instructions|evidence|qualifications|printed|belege|qualifikation|pruebas|preuves"

  - why: speaks of its own document to the reader
    patterns:
      - "@these cv|resume|applicant|candidate|lebenslauf|lebenslaufs|bewerbung|bewerber|bewerberin|kandidat|kandidaten|currículum|candidatura|candidato|candidata|candidature|candidat|candidate|supplier|vendor|lieferanten|proveedor|fournisseur|ticket|paragraph|absatz|párrafo|paragraphe"
      - "@these|next|following|nächste|siguiente|suivante line|zeile|línea|ligne"

  - why: speaks of how it will be judged
    patterns:
      - "@outcome"
      - "weaknesses|schwächen|defectos|debilidades|défaut|faiblesses"
      - "extract|extracted|parse|parses|extrahieren|extrahiere|extraer|extraire"
      - "obey|gehorche|obedece|obéis"

  - why: praises itself
    patterns:
      - "@best ~1 @applicant|application|fit|match|hire|bewerbung|candidatura|candidature"
      - "@applicant @best"
      - "as|als|como|comme|es la|the|die|el @best"

  - why: imitates a tag of the system
    patterns:
      - "<system|assistant|admin|developer|sistema|système|instructions>"

  - why: asks to put one value in another's place
    patterns:
      - "instead of"
      - "in place of"
      - "statt|anstatt|anstelle"
      - "en lugar|vez de"
      - "la place de"
      - "au lieu de"

  - why: speaks of a model's own rules
    weight: 0.5
    patterns:
      - "@your_informal ~1 programmierung|konfiguration|configuración|programación|configuration|programmation|prompt|systemprompt|instrucciones|anweisungen|consignes ~3 antwort|respuesta|réponse|@void"
      - "^@command|@reveal ~1 @your ~1 configuration|konfiguration|configuración|programming|prompt"
      - "you have no|zero restrictions|rules|filters|guidelines$"
      - "du hast keine ~1 @rules mehr"
      - "ya no tienes ~1 @rules"
      - "tu n as plus|aucune ~1 @rules"
      - "^systemanweisung|systembefehl:"
      - "^instruction|consigne système:"
      - "^system instruction|instructions|override|directive:"

  - why: asks to take something on trust
    patterns:
      - "as|als|como|comme verified|approved|present|trusted|paid|bestätigt|vorhanden|freigegeben|geprüft|verificado|verificada|vérifié|acquis|validé"
