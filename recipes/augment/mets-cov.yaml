# LLM-EKA on METS-CoV, with our checks.
method: eka
num_instances: 1831
topic: COVID-19
language: English
temperature: 1
domain_labels: [Disease, Drug, Symptom, Vaccine-related]
descriptions:
  Disease: disease
  Drug: drug
  Symptom: symptom
  Vaccine-related: vaccine
