# The CRF, then multilingual MiniLM on the tweets where the CRF is uncertain.
system: ensemble
members: [recipes/crf.yaml:negatives, recipes/minilm.yaml]
