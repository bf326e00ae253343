# IAI's Flair-S: frozen embeddings, a BiLSTM and a CRF on whitespace tokens, then boundary correction.
# The paper does not say exactly what each stack contains; these are our reading. Put Flair's files in embeddings/.
system: flair-s
learning_rate: 0.1
per_device_train_batch_size: 2
num_train_epochs: 50
min_score: 0
negative_share: 0
repair: [list, glued, special]
variants:
  es:
    word_vectors: [embeddings/es.vec]
    character_models: [embeddings/es-forward-fast.pt, embeddings/es-backward-fast.pt]
  es+clinical:
    word_vectors: [embeddings/es.vec]
    character_models: [embeddings/es-forward-fast.pt, embeddings/es-backward-fast.pt, embeddings/es-clinical-forward.pt]
  es+en+clinical:
    word_vectors: [embeddings/es.vec, embeddings/glove.vec]
    character_models:
      - embeddings/es-forward-fast.pt
      - embeddings/es-backward-fast.pt
      - embeddings/es-clinical-forward.pt
      - embeddings/news-backward.pt
