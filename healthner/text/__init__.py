"""Word tokenization, normalization, tag schemes, gazetteers and text perturbation."""
