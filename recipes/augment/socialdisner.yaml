# LLM-EKA on SocialDisNER, with our checks.
method: eka
num_instances: 1000
topic: health and illness
language: Spanish
temperature: 1
descriptions:
  ENFERMEDAD: disease
