# English instances with no labels of your own: METS-CoV's training mentions, in tweets modelled on our sample.
extends: mets-cov.yaml
dataset_name: sample
labels: [Disease, Drug, Symptom, Vaccine-related]
topic: health
num_instances: 400
terms_file: mets-cov
# METS-CoV never labels these on their own.
extra_terms:
  covid: Disease
  covid-19: Disease
  coronavirus: Disease
