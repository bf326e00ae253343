# The paper's LLM-EKA-all row. First run `augment.py augment/paper:mets-cov --output_dir out/eka`.
extends: covid-twitter-bert.yaml
augmented_file: [out/eka]
