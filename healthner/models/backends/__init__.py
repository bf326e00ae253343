"""Inference backends for an encoder: torch, and a quantized export on ONNX Runtime."""
