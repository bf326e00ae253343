# Disease, Symptom, Drug and Vaccine-related in English posts, from public data: the embedded sample and BEAR.
model_name_or_path: FacebookAI/roberta-base
dataset_name: bear
dataset_config_name: typed
augmented_file: [sample]
augmented_mode: once
swap_labels: [Disease, Symptom]
num_train_epochs: 6
consistency_weight: 0
# Selected on the validation split with Disease and Symptom merged, since its types are model-labelled.
min_score: 0.4
variants:
  # A student of that tagger. Pass it as --teacher, and posts like those that you will tag as --unlabelled_file.
  small:
    needs: teacher
    model_name_or_path: sentence-transformers/all-MiniLM-L6-v2
    layers: 4
    feed_forward_units: 768
    freeze_embeddings: no
    augmented_mode: plain
    swap_labels: null
    remixes: 9000
    num_train_epochs: 2
