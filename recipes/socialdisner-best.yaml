# The CRF, then XLM-R on the tweets where the CRF is uncertain. socialdisner-best:large is for a GPU.
system: ensemble
members: [recipes/crf.yaml:negatives, recipes/xlm-roberta.yaml]
max_f1_loss: 0.005
variants:
  large:
    members: [recipes/crf.yaml:negatives, recipes/xlm-roberta.yaml, recipes/xlm-roberta.yaml:large]
