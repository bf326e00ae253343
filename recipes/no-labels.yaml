# An English tagger with no labels of your own. Pass the output of augment/no-labels.yaml as --augmented_file.
needs: augmented_file
model_name_or_path: FacebookAI/roberta-base
dataset_name: sample
labels: [Disease, Drug, Symptom, Vaccine-related]
# The sample has too few held-out mentions to select a threshold, and its tweets are less noisy than real ones.
min_score: 0.6
negative_share: 0.5
# The sample is model-written too, so training need not end on it.
augmented_mode: plain
