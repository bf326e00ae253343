# IAI's Flair-T: a fine-tuned transformer, a BiLSTM and a CRF on whitespace tokens, then boundary correction.
# Name an encoder as flair-t:rbbce.
system: flair-t
model_name_or_path: llange/xlm-roberta-large-spanish-clinical
learning_rate: 5e-6
per_device_train_batch_size: 4
num_train_epochs: 50
dropout: 0.1
freeze_embeddings: no
min_score: 0
negative_share: 0
repair: [list, glued, special]
variants:
  xlrsc: {}
  rbbce: {model_name_or_path: PlanTL-GOB-ES/roberta-base-biomedical-clinical-es}
  sdf: {model_name_or_path: chizhikchi/Spanish_disease_finder}
  xrl: {model_name_or_path: FacebookAI/xlm-roberta-large}
  bbmcn: {model_name_or_path: Davlan/bert-base-multilingual-cased-ner-hrl}
  wmn: {model_name_or_path: Babelscape/wikineural-multilingual-ner}
  bscfn: {model_name_or_path: mrm8488/bert-spanish-cased-finetuned-ner}
  bbucn: {model_name_or_path: samrawal/bert-base-uncased_clinical-ner}
