# A small English tagger from the embedded sample alone, in a few minutes on two cores.
model_name_or_path: sentence-transformers/all-MiniLM-L6-v2
dataset_name: sample
num_train_epochs: 3
# Selected on BEAR's training and validation splits and on Tweebank-NER's development split, since the sample's posts
# are less noisy than real ones.
min_score: 0.6
consistency_weight: 0
swap_labels: [Disease, Symptom]
