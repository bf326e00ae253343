from healthner.cli.flags import ModelArgument, RevisionFlag
from healthner.tagging.tagger import Tagger


def run_export(model: ModelArgument, *, revision: RevisionFlag = None) -> None:
    """Create and validate a model's quantized ONNX export. Otherwise, the first use on a CPU does that."""
    for key, value in Tagger.from_pretrained(model, revision=revision).runtime.items():
        print(f"{key}: {value}")
