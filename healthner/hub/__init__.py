"""Cards, pushes, the Inference Endpoints handler, the demo page and its Space."""
