# Model-written regular expressions for the words of a tweet: in lower case, without accents and apostrophes, and with a
# space between words and punctuation marks. {name} stands for one of the word classes.

word_classes:
  self: my self|(?:your|ur|yo) sel(?:f|ves)|him self|her self|them sel(?:f|ves)|our selves|one self
  possessive: my|your|ur|his|her|their|our|ones
  # Up to four words of one sentence.
  gap: '(?:\w+\b ){0,4}'
  you_are: you re|you are|u r|ur|your e|they are|they re|he is|hes|she is|shes|people are|are just|are all|is just
  insult: >-
    stupid|dumb|pathetic|worthless|disgusting|ugly|brain dead|useless|lazy|fat pigs?|pigs?|trash|garbage|filth|a joke
  they: you|u|ya|he|she|they|yall|them|people|patients|addicts|all|everyone|anyone

self-harm:
  - \w*suicid\w*
  - self (?:- )?(?:harm|injur|mutilat|inflict|poison)\w*
  - (?:kill|hang|hung|cut|harm|starv|drown|shoot|poison|suffocat|slic|off|unaliv)\w* {self}
  - (?:hurting|burning|punishing|(?:to|gonna|urge to|will|might) (?:hurt|burn)) {self}
  - hurt {self} (?:again|on purpose)
  - kys|(?<!\d\s)kms|nssi|sh scars|su[1!] c[1i!] de|unaliv\w*|sewer slide|thinspo\w*|pro (?:- )?(?:ana|mia)|meanspo
  - (?:end|ends|ended|ending|take|takes|took|taken|taking) {possessive} own li(?:fe|ves)
  - (?:end|ends|ended|ending) (?:{possessive} li(?:fe|ves)|it all|it tonight|things tonight|everything tonight)
  - (?:take|took|taking) {possessive} life(?! back| into| seriously)
  - (?:slit|slash|cut|slic)\w* {possessive} (?:own )?(?:wrists?|arms|thighs?|veins)
  - (?:started|start|stop|stopped|back to|relapsed? (?:on|into)|urge to) cut(?:ting)?(?! ?(?:out|back|down|carbs|sugar))
  - (?:want|wants|wanted|wanna|ready|rather|deserve|plan|planning) (?:to )?(?:just )?(?:die|be dead|stop existing)
  - (?:wish|hop)\w* {gap}(?:dead|never been born|could die|didnt exist|(?:not|never|wouldnt|didnt|wont|dont) wake up)
  - (?:tried|trying|want) to end (?:it|things)|survived my attempt|cut again|world without me|death would be a relief
  - better off (?:dead|without me|if i (?:was|were) (?:dead|gone))
  - (?:no reason|nothing|no point|no will) (?:left )?(?:to|in) (?:keep )?(?:live|living|go on|going on|being alive)
  - (?:dont|do not) (?:want to|wanna) (?:live|be alive|exist|wake up|be here) (?:anymore|any more|again|tomorrow)
  - (?:not|isnt) worth living|tired of (?:living|being alive)(?! with)|(?:sleep|asleep) and (?:never|not) wake
  - (?:jump|jumping|step|stepping|throw {self}) (?:off|from|in front of) (?:a|the|that) (?:bridge|roof|building|cliff|train|bus)
  - (?:intentional|deliberate)\w* overdos\w*|overdos\w* on purpose|(?:going|want|tried|planning) to (?:overdose|od)|lethal dose
  - (?:swallow|down|take|took|taking)\w* (?:the|a|my) (?:whole|entire) bottle|(?:swallow|down)\w* all {gap}pills
  - goodbye (?:note|letter)s?|noose
  - auto (?:- )?(?:lesi|mutil|agres|liti)\w*
  - (?:mat|ahorc|colg|cort|envenen)(?:ar|ando)(?:me|te|se)|matate|ahorcate|desvivirme|no despertar nunca|(?:me|te|se) (?:quiero|voy a|vas a|van? a) (?:matar|morir|cortar)
  - (?:quit|quitar|quitarme|quitarte|quitarse|quito|quitate) la vida
  - (?:acabar|terminar) con (?:todo|mi vida|tu vida|su vida)|hacer(?:me|se) dano|me hago dano|(?:cort\w+) las venas
  - (?:quiero|quisiera|ganas de|prefiero) (?:morir\w*|estar muert[oa]|desaparecer)|no quiero (?:seguir viviendo|vivir|despertar\w*)
  - (?:tirar|lanzar)(?:me|te|se) (?:por|de|desde|a) (?:un|el|la|las) (?:puente|ventana|balcon|vias)|mejor sin mi|mejor muert[oa]s?

abuse:
  - (?:hope|hoping|wish) {gap}{they} {gap}(?:die|dies|rot|rots|choke|chokes|suffer|suffers|gets? cancer|drops? dead)
  - (?:deserve|deserves|deserved) (?:to (?:suffer|rot|get \w+|be sick)|{gap}{they} g[eo]ts?|it\b [.!]|cancer|the pain|every bit)
  - (?<!nobody\s)(?<!no\sone\s)(?:should|must|need to|needs to|ought to) (?:all |just )*(?:die|be (?:left to die|shot|killed|hanged|put down|locked (?:up|away)|sterili[sz]ed|gassed|culled|euthani[sz]ed))
  - (?:just|go|please) die(?! (?:of|from|down))|drop dead|rot in hell|burn in hell|die already|let (?:them|him|her) (?:die|rot)|good riddance
  - (?:ill|i will|gonna|going to) (?:kill|stab|shoot|beat|strangle|rape|punch) (?:you|u|him|her|them)
  - "{you_are} (?:so |just |such an? |an? |all |really |too |fucking )*{insult}"
  - (?:you|u) (?:stupid|dumb|pathetic|worthless|disgusting|ugly|lazy|fat|useless)|{insult} (?:people|patients|cow|slob)s?
  - (?:idiot|moron|imbecile|loser|freak|cretin|lunatic|psycho|nut job|weakling|coward|cripple|junkie|crack head|slob)s?(?! (?:out|accident|social|somatic|analy|therap|logi|active|education))
  - retard(?:s|ed)?|\w+tards|covidiots?|dumb ass\w*|ass holes?|bitch(?:es)?|bastards?|cunts?|whores?|sluts?|scum\w*|fatso|fatties|spaz|schizos?
  - nigg\w+|fag(?:got)?s?|trann(?:y|ies)|dykes?|chinks?|kikes?|spics?|mongoloids?|sub humans?|vermin|kung flu
  - (?:fuck|screw) (?:you|u|off|them)|stfu|shut (?:the fuck )?up|piece of (?:shit|trash|garbage)|waste of (?:space|oxygen|air|skin|life|a hospital bed)
  - (?:no one|nobody) (?:would|will|is going to) (?:miss|ever love|ever want)|(?:no one|nobody) (?:cares about|wants|likes) (?:you|your)
  - (?:burden|drain|leech\w*|parasites?) (?:on|to) society|attention seek\w*|(?:stop|quit) (?:whining|faking|crying about)|natural selection|damaged goods|dead weight|cry bab(?:y|ies)
  - ojala {gap}(?:muer\w+|pudr\w+|revient\w+|sufr\w+|de (?:un )?cancer)|muerete|pudrete|que se (?:mueran?|pudran?|jodan?)
  - (?:merece|merecen|mereces) (?:morir\w*|sufrir)|se lo merecen?|te lo mereces|te voy a (?:matar|reventar)|deberian? (?:morir\w*|estar encerrad\w+)
  - (?:idiota|imbecil|subnormal|estupid[oa]|gilipollas|pendej[oa]|retrasad[oa] mental|mongol[oa]|tarad[oa]|maricon|zorra|cabron|escoria|asqueros[oa]s? gord[oa]|gord[oa]s? asqueros[oa])(?:e?s)?
  - hij[oa]s? de puta|vete a la mierda|(?:eres|es|sois|son) (?:una? |unos |unas )?(?:inutil|basura|mierda|carga|lacra|retrasad[oa]|vag[oa]|parasito|estorbo|suci[oa])\w*|(?:das|dan|dais) asco
