# LLM-EKA's first baseline: a CRF on word features. It needs no encoder.
system: crf
min_score: 0
negative_share: 0
variants:
  # For a stream, in which most tweets have no mention.
  negatives: {negative_share: 0.25}
