# LLM-EKA as its paper has it: one entity per tweet, and no verification. Train with `--augmented_mode plain`.
method: eka
temperature: 1
entities_per_request: 30
entities_per_instance: 1
second_opinion: no
first_tagger: no
variants:
  mets-cov: {extends: mets-cov.yaml}
