# Multilingual MiniLM with the default settings.
model_name_or_path: sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2
