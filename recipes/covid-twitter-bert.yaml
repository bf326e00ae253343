# LLM-EKA's strongest baseline, with the paper's settings and none of our additions.
model_name_or_path: digitalepidemiologylab/covid-twitter-bert-v2
per_device_train_batch_size: 8
optim: adamw_torch
learning_rate: 3e-5
num_train_epochs: 100
warmup_steps: 0
eval_strategy: epoch
decoding: argmax
dropout: 0.1
freeze_embeddings: no
layer_decay: 1
swap_rate: 0
min_score: 0
negative_share: 0
augmented_mode: plain
