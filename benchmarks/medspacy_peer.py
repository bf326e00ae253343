"""The medspaCy side of negation.py and findings.py. It runs in a separate environment, and does not import healthner.

It reads healthner's JSON Lines, and prints the seconds of its pipeline and whether each span is negated.
"""

import json
import sys
import time
from pathlib import Path

import medspacy
from loguru import logger


def main():
    logger.remove()  # PyRuSH logs each token
    records = list(map(json.loads, Path(sys.argv[1]).read_bytes().splitlines()))
    nlp, negations = medspacy.load(medspacy_enable=["medspacy_pyrush", "medspacy_context"]), []
    start = time.perf_counter()
    for record in records:
        doc = nlp.make_doc(record["text"])
        spans = [doc.char_span(s["start"], s["end"], s["label"], alignment_mode="expand") for s in record["entities"]]
        doc.spans["medspacy_spans"] = spans
        for name, component in nlp.pipeline:
            if name == "medspacy_context":
                component.input_span_type = "group"  # spans in one token overlap, which `doc.ents` does not allow
            doc = component(doc)
        negations += (bool(span._.is_negated) for span in doc.spans["medspacy_spans"])
    print(json.dumps({"seconds": time.perf_counter() - start, "negations": negations}))


if __name__ == "__main__":
    main()
