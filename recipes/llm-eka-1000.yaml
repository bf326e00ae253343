# The paper's LLM-EKA-1000 row.
extends: llm-eka-all.yaml
augmented_limit: 1000
