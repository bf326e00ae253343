"""A peer's side of tagging.py. It runs in a separate environment, and does not import healthner."""

import json
import sys
import tempfile
from pathlib import Path

from throughput import measure_at_best_batch_size, measure_pipeline


def benchmark_optimum(model, texts):
    from onnxruntime.quantization import quantize_dynamic
    from optimum.onnxruntime import ORTModelForTokenClassification
    from transformers import AutoTokenizer, pipeline

    with tempfile.TemporaryDirectory() as directory:
        ORTModelForTokenClassification.from_pretrained(model, export=True).save_pretrained(directory)
        quantize_dynamic(Path(directory, "model.onnx"), Path(directory, "int8.onnx"), ["MatMul"])
        quantized = ORTModelForTokenClassification.from_pretrained(directory, file_name="int8.onnx")
        tokenizer = AutoTokenizer.from_pretrained(model)
        tagger = pipeline("token-classification", quantized, tokenizer=tokenizer, aggregation_strategy="simple")
        return measure_pipeline(tagger, texts)


def benchmark_flair(model, texts):
    """Use Flair's smallest tagger on the same encoder. Its classifier is untrained, so only its throughput matters."""
    from flair.data import Dictionary, Sentence
    from flair.embeddings import TransformerWordEmbeddings
    from flair.models import SequenceTagger

    labels = Dictionary(add_unk=False)
    labels.add_item("O")
    embeddings = TransformerWordEmbeddings(model, layers="-1")
    tagger = SequenceTagger(embeddings, labels, "ner", use_rnn=False, use_crf=False, reproject_embeddings=False).eval()

    def predict_texts(inputs, batch_size):
        tagger.predict([Sentence(text.split()) for text in inputs], mini_batch_size=batch_size)

    return measure_at_best_batch_size(predict_texts, texts)


def main():
    peer, model, file = sys.argv[1:]
    benchmark = {"optimum": benchmark_optimum, "flair": benchmark_flair}[peer]
    Path(file).write_text(json.dumps(benchmark(model, json.loads(Path(file).read_text()))))


if __name__ == "__main__":
    main()
