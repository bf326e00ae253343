# Triggers for the assertion and the experiencer of a mention, by language. They are model-written.
# To change them, edit a copy of this file, and pass it to `healthner enrich --triggers`.
#
# In a pattern, (a|b) matches either, and (a|) is optional. Case, accents, apostrophes and hyphens are ignored.
# The longest pattern that matches applies, and a phrase may be in several lists.
#
# negated_* and uncertain_* give that assertion to a mention:
#   _adjacent            directly after the trigger, or after a determiner, and the further mentions of that list
#   _phrase              in the noun phrase after the trigger, or in a further item of that list
#   _clause              anywhere after the trigger, up to a clause terminator
#   _backward            directly before the trigger, or before linking words
#   _backward_condition  likewise, for a disease or a symptom only: "cancer free", but not "flu shot free"
# pseudo_triggers        contain a trigger, and have no effect
# clause_terminators     end every scope
# phrase_terminators     end a noun phrase
# separators             separate the items of a list, as do disjunctions
# determiners            may precede a mention in any scope
# max_modifiers          the number of other words that may precede a mention in its noun phrase
# comparisons            triggers that have no effect directly after a mention: "covid is not the flu"
# heads                  nouns that a mention only modifies: "no flu vaccine" does not negate flu
# predicates             after a later item of a list, they start a new statement: "no fever, cough is worse"
# ignored_words          are removed before matching
# self, other            name the experiencer, and `unspecified` stands for people in general

en:
  max_modifiers: 3
  ignored_words:
    - (even|really|actually|ever|also|currently|definitely|officially|finally|completely|totally|thankfully|luckily)
    - (fortunately|apparently|certainly|literally|absolutely|honestly|any|usually|normally|personally)
  negated_adjacent:
    - (not|isn't|wasn't|aren't|weren't|ain't|never|non|neither)
    - (is|are) not
    - not (constantly|anymore)
    - (not|is not|are not|isn't|wasn't|aren't|weren't|ain't) (from|due to|because of|caused by|in|having|feeling|experiencing|getting|catching)
    - (haven't|hasn't|hadn't|not|never) been
    - (don't|doesn't|didn't|not|never) (feel|felt|become|became|die of|die from)
    - no longer
    - (instead of|rather than)
  negated_phrase:
    - (no|none|zero|0|nil|without|w/o|wo|sans)
    - (no|not) (more|further|longer any|a single|one single)
    - (don't|doesn't|didn't|not|won't|will not|never|no longer) (have|has|suffer from|suffers from|experience|carry)
    - (doesn't|didn't|does not|did not|won't|will not|never) (get|gets|catch|develop|contract|show|take|takes|use|need|receive)
    - (i|we|they|you|who|that|people) (don't|do not|no longer) (get|catch|develop|take|use|need)
    - (haven't|hasn't|hadn't|ain't|not|never|no longer) (had|got|gotten|caught|developed|contracted|experienced|suffered|suffered from)
    - (haven't|hasn't|hadn't|not|never) (taken|took|used|tried|needed|received|been on|been given|been prescribed)
    - (not|is not|are not|isn't|wasn't|aren't|weren't|ain't|never|no longer) (on|taking|using|given|prescribed|suffering from|infected with|sick with)
    - (not|is not|are not|never|wasn't|weren't|haven't been|hasn't been|never been|not been) diagnosed with
    - (can't|cannot|can not|couldn't|could not|unable to) take
    - (stopped|quit) (taking|using)
    - (came off|come off|discontinued|ran out of)
    - without (having|getting|taking|using)
    - (is|are|am|i'm|be|been|was|were|now|remain|remains|declared|stay|stays) (free|clear) (of|from)
    - (absence of|cured of)
    - no (problems|issues|trouble) with
    - (didn't|did not) give (me|him|her|us|them)
  negated_clause:
    - (no|without|zero) (new |clinical |current |obvious |further |other |known |definite |)(evidence|sign|signs|trace|traces|history|hx|indication|complaints|complaint|symptoms|cases|case|episodes|reports|findings) (of|for)
    - no (radiographic|echocardiographic|ct|sonographic|prior|past|previous|family|personal|recent|confirmed) (evidence|signs|history|cases) (of|for)
    - (negative|neg|-ve) for
    - (tested|test|tests|testing) (negative|neg|-ve) for
    - (ruled|rules) out
    - denies
    - (patient|pt|he|she) denied
    - (doesn't|didn't|not|is not) (show|reveal|demonstrate|report|complain of|endorse|describe|support|exhibit)
    - low suspicion (of|for)
  negated_backward:
    - (negative|neg|-ve)
    - (tested|test|tests|testing) (negative|neg|-ve)
    - (ruled out|excluded)
    - (is |are |)not (detected|present|seen|found|identified|noted)
  negated_backward_condition:
    - (free|gone|resolved|absent|went away|gone away|cleared up|disappeared)
  uncertain_adjacent:
    - (is|was) (it|this|that)
    - (must|might|may|could) be
    - (maybe|probably|possibly|perhaps|likely)
    - (if|whether) (it's|it is|it was|this is|that's|it's not|it isn't)
    - (feels|looks|sounds|seems) like
    - (i think|i believe|i guess|i hope|think|thinks|thought|believe|believes|suspect|suspects|hope|hoping|wonder if|worried|scared|afraid) (it's|it is|it was|this is|it's not|it isn't|it might be|it could be|it may be)
  uncertain_phrase:
    - (possible|probable|suspected|presumed|presumptive|questionable|unconfirmed|suspect|suspects)
    - (might|may|could|must|probably|possibly|likely|maybe) (not |)(have|has|have had|have got|be getting|be having|be coming down with)
    - (do|did|could|can) i have
    - (i think|i believe|i guess|i hope|think|thinks|thought|believe|suspect|worried|scared|afraid|fear|hope|hoping|pretty sure|if|whether|maybe|perhaps|in case) (i|we|you|he|she|they) (don't |doesn't |didn't |)(have|has|had|got|caught|suffer from|have got)
    - (i think|i hope|think|thinks|worried|scared|afraid|hope|pretty sure|if|whether|maybe) (i've got|i've caught|i'm getting|i'm having|i'm coming down with|you're having)
    - (being|getting|be|get) tested for
    - suspected (case|cases) of
  uncertain_clause:
    - (rule out|r/o|ruling out|suspicious for|suspicion of|suspicion for|concern for|concerning for|suggestive of)
    - (can't|cannot|can not|could not|couldn't|not|haven't|hasn't|don't|doesn't|didn't) (rule out|ruled out|exclude)
  uncertain_backward:
    - (suspected|unconfirmed|pending|unlikely)
    - (not|is not|are not|hasn't|haven't|can't|cannot|isn't|wasn't) (yet |)(be |been |)(ruled out|excluded)
  pseudo_triggers:
    - no (joke|fun|wonder|doubt|idea|clue|matter|way|one|cure|cures|treatment|picnic|laughing matter|thanks|such thing|problem|worries|big deal)
    - no (change|changes|increase|decrease|improvement|relief|help|link|point|reason|need|excuse|worse|better|less|good)
    - (is not|are not|not) (only|just|all|every|sure|to mention|necessarily|enough|much|so|too|that|like)
    - no more than
    - no (hard |good |scientific |)(evidence|proof|sign|amount)
    - (will|can|should|must|may|might) not
    - (with or without|with and without|with/without|whether or not|or not|if not|why not|say no|said no|saying no|oh no)
    - (live|living|survive|function|cope|sleep|manage|go|do|be|dead|lost|die) without
    - (won't|will not|doesn't|didn't|not|is not|never|hasn't|haven't) (go|going|gone|goes) away
    - (gram|false|triple) (negative|neg)
    - (no one|nobody)
    - free (of charge|at|to|with|clinic|clinics)
    - negative (effects|effect|side|impact|thoughts|outcomes|reaction|reactions)
  clause_terminators:
    - (but|however|though|although|tho|yet|except|apart from|aside from|other than|besides|despite|whereas|while|whilst)
    - (because|bc|cos|cuz|coz|since|so|until|till|unless|when|whenever|if|which|who|that|where|why|how|what|than|then)
    - (just|only|still|now|due to|secondary to|thanks to|caused by|positive|complains|reports|admits|presents)
    - (i|i'm|i've|i'll|i'd|we|we're|we've|he|he's|she|she's|they|they're|they've|you|you're|it|it's|that's|there|there's)
    - (and|,) (has|have|had|is|was|got|with)
    - "-"
  phrase_terminators:
    - (of|for|with|from|to|in|on|at|by|about|against|after|before|during|as|like|into|over|through|between|via|per|vs)
    - (my|your|his|her|our|their|this|these|those|me|him|them|us|not|all)
    - (cause|causes|prevent|prevents|treat|treats|stop|stops|help|helps|get|gets|getting|having|need|needs|means)
    - (:|@|=|+|%|<|>)
    - "("
    - ")"
  separators:
    - (,|and|&|/)
  disjunctions:
    - (or|nor|and/or|, or|, nor)
  determiners:
    - (a|an|the|other|some)
  comparisons:
    - (is not|isn't|are not|aren't)
  heads:
    - (vaccine|vaccines|vaccination|shot|shots|jab|jabs|test|tests|testing|screening|cure|cures|treatment|treatments)
    - (drug|drugs|meds|medication|medications|medicine|pills|relief|care|research|funding|awareness|plan|policy)
    - (restrictions|rules|passport|ward|clinic|specialist|expert|doctor|nurse|nurses|support|protection|prevention)
    - (checks|room|quarantine|quarantines|threat|risk|travel|ban|czar|training|benefit|benefits|link)
  predicates:
    - (is|was|are|were|has|have|had|will|can|could|would|should|does|did|got|still|though|remains|keeps|came|started)
    - (won't|can't|doesn't|don't|didn't|isn't|wasn't|hasn't|persists|continues)
  linking_words:
    - (is|was|are|were|has|have|been|came|come|comes|back|now|still|again|both|all|:|=|-)
    - (test|tests|swab|swabs|pcr|result|results|screen|screening|scan|lft|antigen|rapid)
    - "("
  self:
    - (i|i'm|i've|i'll|i'd|me|my|mine|myself|we|we've|we're)
  other:
    - (he|he's|she|she's|him|his|her|hers|pt|the patient|this patient|a patient)
    - (my|our|his|her) (little |baby |best |old |older |younger |late |poor |)(mom|mum|mother|dad|father|parents|son|sons|daughter|daughters|kid|kids|child|children|baby|toddler|boy|girl|brother|sister|sis|wife|husband|hubby|partner|boyfriend|girlfriend|bf|gf|friend|friends|aunt|auntie|uncle|cousin|niece|nephew|grandma|grandmother|grandpa|grandfather|granny|nan|gran|grandad|grandson|granddaughter|neighbor|neighbour|coworker|colleague|boss|roommate|family|patient|patients|dog|cat)(s|)
    - (mom|mum|dad|hubby|husband|wife|grandma|grandpa|a friend|a friend of mine|someone i know)
  unspecified:
    - (you|your|you're|you've|people|patients|anyone|someone|everyone|those|women|men|children|kids|adults)
    - i (think|believe|know|agree|guess|mean|read|heard|hope|understand)

es:
  max_modifiers: 0
  ignored_words:
    - (ya|aún|todavía|realmente|siquiera|también|afortunadamente|actualmente|totalmente|completamente|finalmente)
  negated_adjacent:
    - (no|ni es|ni era|ni fue|tampoco|ningún|ninguna|cero|0)
    - (no|tampoco|nunca) (es|era|fue|fui|son|eran|soy|eres|ha sido|sea|ser|por|de|con|estoy|está|estaba|estoy con|está con|se trata de|se trataba de|es por|fue por|era por)
    - (no|ninguno|ninguna|nadie) (murió|falleció|ha muerto|ha fallecido) (de|por)
    - (sin ser|sin estar)
  negated_phrase:
    - (sin|sin tener|sin padecer|sin sufrir|sin presentar|sin tomar)
    - (no|ni|nunca|jamás|tampoco) (tengo|tiene|tienes|tenemos|tienen|tenía|tenían|tuve|tuvo|tuvieron|tener|tenga|tengan|hay|había|hubo|vemos|veo)
    - (no|ni|nunca|jamás|tampoco) (padezco|padece|padecen|padecía|padeció|sufro|sufre|sufren|sufrió|presento|presenta|presentan|presentaba|presentó|siento|tomo|toma|tomaba|tomé|uso|usa)
    - (no|ni|nunca|jamás|tampoco) (he|ha|has|hemos|han|había) (tenido|padecido|sufrido|presentado|pasado|cogido|pillado|tomado|habido|desarrollado)
    - (no|ni|nunca|jamás|tampoco) (me|le|nos|les) (dio|da|ha dado|han diagnosticado|detectaron|encontraron)
    - (no|nunca|jamás|tampoco) (me he|se ha|nos hemos|se han) contagiado (de|del|con)
    - (no|nunca|jamás|tampoco) (me contagié|se contagió) (de|del|con)
    - (no|ni|tampoco) (se |)(observa|observan|observo|aprecia|aprecian|aprecio|evidencia|evidencian|objetiva|objetivan|detecta|detectan|detectó|palpa|palpan|identifica|identifican|visualiza|visualizan|objetivó|observó|encuentra|encuentran|muestra|muestran|mostró|refiere|refieren|refirió|asocia|acompaña de|acompañan de|registra|registran)
    - (no|ni|tampoco) se (ve|ven)
    - (no|ni|tampoco) (se |)(ha|han) (observado|apreciado|objetivado|detectado|encontrado|mostrado|registrado)
    - sin (observar|apreciar|objetivar|evidenciar|hallar|encontrar|notar)(se|)
    - (no|nunca) (he|ha|han) vuelto a (tener|presentar|sufrir|tomar)
    - no (presentar|padecer|sufrir|encontrar|acompañado de|acompañada de)
    - (libre|libres|nada|ausencia|curado|curada) (de|del)
    - (dejé|dejó|he dejado|ha dejado) de tomar
  negated_clause:
    - (sin|no|ni|no hay|no presenta|no tiene|no tengo|no se observan|no se aprecian|no existen|no muestra|no mostró) (otros |claros |nuevos |)(rastro|signos|síntomas|datos|evidencia|indicios|hallazgos|antecedente|antecedentes|antecedentes familiares|casos|clínica|episodios|imágenes|historia) (de|del)
    - (cero|0|sin|ningún|ninguna|no hay) (nuevos |)(caso|casos|muertos|muertes|fallecidos|positivos|contagios) (de|por)
    - (negativo|negativa|negativos|negativas) (a|al|para|en|por|de|la prueba de|la prueba para|el test de)
    - (descartaron|descartado|descarta|descartan) que (tenga|tuviera|sea|fuera)
    - (descartaron|descartándose|descartó|descarta|descartan|descartado|descartada|descartados|descartadas|descartamos|descartando|niega|negaba)
  negated_backward:
    - (negativo|negativa|negativos|negativas|descartado|descartada|descartados|descartadas)
  negated_backward_condition:
    - (ausente|desapareció|ha desaparecido|ha cedido)
  uncertain_adjacent:
    - (será|sería|puede ser|podría ser|puede que sea|debe ser|tiene que ser|quizá|quizás|tal vez|a lo mejor|parece|parece ser|probablemente|posiblemente|supuestamente)
    - (si|creo que|pensé que|pensaba que|espero que|ojalá) (no |)(es|era|sea|eres|soy)
  uncertain_phrase:
    - (posible|posibles|probable|probables|presunto|presunta|supuesto|supuesta|dudoso|dudosa)
    - (si|creo que|pensé que|pensaba que|quizá|quizás|tal vez|a lo mejor|puede que|espero|ojalá) (no |)(tengo|tienes|tiene|tenía|tenga|tener|padeces|padece|sufres|sufre|me dio|me va a dar)
    - (puedo|puede|puedes|podría|podrías) (tener|padecer|sufrir|tratarse de)
    - (sin|no) (claro|clara|claros|claras|aparente)
    - (tendré|tendrá|habré tenido|habré pasado)
  uncertain_clause:
    - (sospecha|sospechas|sospechoso|sospechosa|sospechosos|probabilidad|sugestivo|sugestiva|sugestivos|sugestivas|sugerente|sugerentes|impresiona) de
    - (compatible|compatibles) con
    - (descartar|sospechan|sospecho|sospechaban|sugiere|sugieren)
    - no (se |)(descarta|descartan|descarto|puede descartar|han descartado|ha descartado)
  uncertain_backward:
    - (sin confirmar|por confirmar|a descartar|no descartado|no descartada|probable)
  pseudo_triggers:
    - no (solo|solamente|sé|todo|todos|todas|obstante|es broma|es solo|es lo mismo|es un juego|tiene cura|hay cura|se quita|se va)
    - (con o sin|con y sin|o no|si no|por qué no|sin embargo|sin duda|sin precedentes|di no|falso negativo|triple negativo)
    - (vivir|dormir|estar) sin
    - (a|de|con|para|en) (ningún|ninguna)
    - (saber|sé|sabe|sabes|saben|entiende|entiendo|dice|dicen|habla|hablan) (más |)nada (de|del)
    - (futuro|mundo|vida|espacio|espacios) (libre|libres) (de|del)
  clause_terminators:
    - (pero|sino|aunque|excepto|salvo|mientras|porque|pq|xq|pues|cuando|si|que|q|donde|como|solo|desde|hasta|tras|así)
    - (yo|tú|ella|ellos|me|te|se|le|nos|les|lo|debido a|a causa de|por culpa de|positivo|positiva)
    - (es|era|fue|son|está|estoy|tengo|tiene|tenía|tuve|hay|presenta|refiere|con)
    - "-"
  phrase_terminators:
    - (de|del|por|para|a|al|en|contra|sobre|entre|ante|según|durante|mi|mis|su|sus|tu|tus|este|esta|esto|ese|esa|eso|muy)
    - (:|@|=|+|%|<|>)
    - "("
    - ")"
  separators:
    - (,|y|e|&|/)
  disjunctions:
    - (ni|o|u|y/o|, ni|ni tampoco)
  determiners:
    - (el|la|los|las|un|una|unos|unas|más|otro|otra|otros|otras|ningún|ninguna|algún|alguna|apenas|nuevo|nueva|nuevos|nuevas|simple)
  comparisons:
    - (no|tampoco) (es|son)
  predicates:
    - (es|era|fue|son|está|sigue|tiene|ha|han|había|puede|no)
  linking_words:
    - (es|era|fue|son|está|ha|han|sido|dio|dieron|dado|salió|salieron|salido|resultó|seguía|sigue|queda|quedó|me|:|=|-)
    - (pcr|test|prueba|resultado)
    - "("
  self:
    - (yo|me|mi|mis|mío|mía|conmigo|soy|estoy|tengo|tenía|tuve|he|padezco|sufro|siento|tomo|llevo|ando|estuve|vivo|tendré|habré)
  other:
    - (ella|le|paciente|varón)
    - (mi|mis|su|sus|nuestro|nuestra) (madre|mamá|padre|papá|hijo|hija|hijito|hijita|niño|niña|bebé|peque|hermano|hermana|abuelo|abuela|abuelito|abuelita|tío|tía|primo|prima|sobrino|sobrina|nieto|nieta|marido|esposo|esposa|mujer|pareja|novio|novia|amigo|amiga|mejor amigo|mejor amiga|vecino|vecina|compañero|compañera|suegro|suegra|cuñado|cuñada|familia|perro|perra|gato|gata)(s|)
    - (un|una) (amigo|amiga|familiar|compañero|compañera|niño|niña|joven|hombre|mujer)
  unspecified:
    - (te|tienes|eres|personas|pacientes|gente|quienes|alguien|niños|mujeres)
