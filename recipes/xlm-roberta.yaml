# XLM-R with the default settings. xlm-roberta:large is for a GPU.
model_name_or_path: FacebookAI/xlm-roberta-base
variants:
  large: {model_name_or_path: FacebookAI/xlm-roberta-large}
