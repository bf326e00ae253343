"""Throughput of a tagger at its best batch size. The peers import this too, so it does not import healthner."""

import time


def measure_throughput(predict, texts):
    """Return texts per second, and the predictions."""
    start = time.perf_counter()
    predictions = predict(texts)
    return len(texts) / (time.perf_counter() - start), predictions


def measure_at_best_batch_size(predict, texts, batch_sizes=(1, 4, 16)):
    """Return the batch size, texts per second, and the predictions. `predict` takes texts and a batch size."""

    def measure_batch_size(batch_size, inputs):
        return measure_throughput(lambda inputs: predict(inputs, batch_size), inputs)

    predict(texts[:8], 1)  # warm-up
    batch_size = max(batch_sizes, key=lambda batch_size: measure_batch_size(batch_size, texts[:64])[0])
    return batch_size, *measure_batch_size(batch_size, texts)


def measure_pipeline(pipeline, texts):
    batch_size, throughput, outputs = measure_at_best_batch_size(lambda t, size: pipeline(t, batch_size=size), texts)
    # The pipeline's offsets may include a leading space.
    spans = [
        [[int(e["start"]) + text[e["start"]].isspace(), int(e["end"]), e["entity_group"]] for e in entities]
        for text, entities in zip(texts, outputs, strict=True)
    ]
    return batch_size, throughput, spans
