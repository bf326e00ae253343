# The paper's LLM-DA row. First run `augment.py augment/mets-cov --method da --output_dir out/da`.
extends: covid-twitter-bert.yaml
augmented_file: [out/da]
