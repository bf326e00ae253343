# A small, fast tagger that learns from a trained one. Pass --teacher, and the teacher's data.
needs: teacher
model_name_or_path: sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2
layers: 4
feed_forward_units: 384
freeze_embeddings: no
