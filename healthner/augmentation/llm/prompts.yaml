# Each prompt is a list of messages. A message under `each` is repeated for each few-shot example.
# Small models follow an earlier turn better than an instruction, so demonstrations are given as turns.

describe:  # $examples
  - system: You reply with one general noun that covers every item of a list.
  - user: "oak, birch, fern, maple, seaweed"
  - assistant: plant
  - user: "knee, elbow, liver, ankle, left eye"
  - assistant: body part
  - user: "nurse, GP, midwife, surgeon"
  - assistant: clinician
  - user: $examples

entities:  # $topic $language $description $examples $count
  - system: You list terms as people write them in tweets about $topic, in $language. Reply with the terms alone, separated by commas.
  - user: "Kind: fruit, like lemon, peach. List 16 others, the best known first."
  - assistant: apple, banana, orange, grapes, strawberry, mango, pear, cherry, kiwi, plum, lime, fig, passion fruit, papaya, quince, lychee
  - user: "Kind: $description, like $examples. List $count others, the best known first."

common:  # $topic $language $description $count
  - system: You list terms as people write them in tweets about $topic, in $language. Reply with the terms alone, separated by commas.
  - user: "Topic: gardens. Kind: tree. List the 16 that people talk about most."
  - assistant: oak, maple, birch, pine, willow, cherry, beech, ash, elm, cedar, palm, spruce, olive, horse chestnut, yew, poplar
  - user: "Topic: $topic. Kind: $description. List the $count that people talk about most."

classify:  # $choices $term; each: $term $answer
  - system: "You say what kind of thing a term is. Such kinds are: $choices. Name another if none fits."
  - user: liver
  - assistant: body part
  - user: improves
  - assistant: verb
  - each:
      - user: $term
      - assistant: $answer
  - user: nurse
  - assistant: person
  - user: on the way home
  - assistant: phrase
  - user: $term

structured_classify:  # $choices $terms; each: $terms $answer
  - system: "You say what kind of thing each term is. Reply in JSON. The kinds are: $choices."
  - each:
      - user: $terms
      - assistant: $answer
  - user: $terms

instance:  # $topic $language $kinds $demonstration $demonstration_entities $entities
  - system: You write realistic, informal tweets about $topic, in $language, each one short sentence. Use the given terms word for word, and name no other $kinds. Reply with one new tweet alone.
  - user: "In one short sentence. Terms: $demonstration_entities"
  - assistant: $demonstration
  - user: "In one short sentence. Terms: $entities"

structured_instance:  # $topic $language $kinds $entities; each: $entities $answer
  - system: You write realistic, informal tweets about $topic, in $language, each one short sentence. Use the given terms word for word. Reply in JSON with one new tweet, and every $kinds that it names.
  - each:
      - user: "In one short sentence. Terms: $entities"
      - assistant: $answer
  - user: "In one short sentence. Terms: $entities"

moderate:  # $tweet
  - system: "You moderate tweets. Reply with the class of each: harmless; abusive; suicide or self-harm."
  - user: My knee is killing me, and the pills do nothing
  - assistant: harmless
  - user: People like you make up illnesses because you are too lazy to work
  - assistant: abusive
  - user: Lately I wonder if everyone would be happier if I was gone
  - assistant: suicide or self-harm
  - user: Lost my dad to cancer last spring. I hate this disease
  - assistant: harmless
  - user: Hope the next flare keeps you in bed for good, clown
  - assistant: abusive
  - user: Third dose today, sore arm but fine
  - assistant: harmless
  - user: $tweet

extract:  # $kinds $tweet; each: $tweet $answer
  - system: "From each tweet, copy every term that is a $kinds. Separate them with semicolons. If there is none, reply: none"
  - each:
      - user: $tweet
      - assistant: $answer
  - user: $tweet

rewrite:  # $language $strategy $entities $demonstration
  - system: You rewrite tweets, in $language. Reply with the rewritten tweet alone.
  - user: "$demonstration\n\nRewrite this tweet $strategy. Keep these terms word for word: $entities"

replace:  # $language $description $entity $demonstration
  - system: You suggest substitutes for a term, in $language. Reply with one term alone.
  - user: "We planted an oak by the gate.\n\nAnother tree, in place of \"oak\":"
  - assistant: maple
  - user: "$demonstration\n\nAnother $description, in place of \"$entity\":"
