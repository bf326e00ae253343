# LLM-EKA's RoBERTa baseline.
extends: covid-twitter-bert.yaml
model_name_or_path: FacebookAI/roberta-large
