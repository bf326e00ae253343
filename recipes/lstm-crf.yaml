# LLM-EKA's second baseline: a word LSTM, a character CNN and a CRF. --word_vectors FILE adds pretrained vectors.
system: lstm-crf
min_score: 0
negative_share: 0
