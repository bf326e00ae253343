"""The Python interface to a trained model."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple, get_args, overload

from healthner.errors import ModelError
from healthner.models.base import Runtime, RuntimeInfo
from healthner.models.loading import SavedModel, locate_model
from healthner.models.postprocessing import PostProcessor
from healthner.options import check_choice, check_range
from healthner.records import Span
from healthner.storage.hub_access import pin_revision
from healthner.tagging.deduplication import PredictionCache
from healthner.text.normalization import replace_surrogates


class _PickledState(NamedTuple):
    directory: str
    fingerprint: str
    runtime: Runtime
    min_score: float | None


class Tagger:
    """Finds mentions in a text, or in each of many texts.

    >>> Tagger.from_pretrained("out/model")("tengo asma")
    [Span(start=6, end=10, label='ENFERMEDAD', text='asma', score=0.99)]

    A pickled Tagger contains its model's path and fingerprint, not the weights. So `datasets.map` caches its results,
    and computes them again after the model changes.

    Attributes:
        labels: The labels that the model predicts.
        runtime: How the model runs. Its key `runtime` is "int8", "fp16" or "exact", and `reason` says why a quantized
            export is not used. For an ensemble, `members` has the runtime of each member.
    """

    def __init__(self, model: SavedModel, runtime: Runtime = "auto", min_score: float | None = None) -> None:
        """Load a located model. Use `from_pretrained` to load by name."""
        check_choice("runtime", runtime, get_args(Runtime))
        check_range("min_score", min_score, 0, 1)
        directory = (model.source_directory or model.directory).absolute()
        self._state = _PickledState(str(directory), model.compute_fingerprint(), runtime, min_score)
        self._post_processor = PostProcessor.load(model.directory, model.manifest, min_score)
        self._predictor = model.load_predictor(runtime)
        self.labels: list[str] = model.manifest.labels
        self.runtime: RuntimeInfo = self._predictor.runtime

    @classmethod
    def from_pretrained(
        cls,
        model: str | Path,
        runtime: Runtime = "auto",
        min_score: float | None = None,
        *,
        revision: str | None = None,
    ) -> "Tagger":
        """Load a model that healthner trained, or any `transformers` token classifier. Its code is never run.

        Args:
            model: A directory or a Hub id.
            runtime: "auto" for the fastest backend, or "exact" for full precision and every member of an ensemble.
            min_score: Spans with a lower score are dropped. By default, it is the model's threshold.
            revision: The branch, tag or commit of a Hub model.

        Returns:
            The tagger.

        Raises:
            ModelError: `model` does not exist, is incomplete, or is not a token classifier.
            FormatVersionError: A later version of healthner saved `model`.
            InvalidOptionError: `runtime` is unknown, `min_score` is not from 0 to 1, or `revision` is given for a
                directory.
        """
        return cls(locate_model(pin_revision(model, revision)), runtime, min_score)

    @overload
    def __call__(self, texts: str) -> list[Span]: ...  # type: ignore[overload-overlap]
    @overload
    def __call__(self, texts: Iterable[str]) -> list[list[Span]]: ...
    def __call__(self, texts: str | Iterable[str]) -> list[Span] | list[list[Span]]:
        """Find the mentions in `texts`.

        Args:
            texts: One text, or many.

        Returns:
            A list of non-overlapping spans, sorted by offset; for many texts, one such list for each.

        Raises:
            TypeError: `texts` is a table or a mapping, or an item of it is not a string.
        """
        if isinstance(texts, str):
            return self([texts])[0]
        return self.create_cache().predict(_check_texts(texts))

    def find_candidates(self, texts: Iterable[str]) -> list[list[Span]]:
        """Find every span that the model considers possible, including those that it nearly predicts.

        Args:
            texts: The texts.

        Returns:
            For each text, the spans with a probability of at least 0.005, sorted by offset. They may overlap. The
            `score` of each is its probability, and no threshold applies.

        Raises:
            TypeError: `texts` is a string, a table or a mapping, or an item of it is not a string.
        """
        predict = partial(_run_on_valid_texts, self._predictor.find_candidates, self._post_processor.correct_candidates)
        return PredictionCache(predict).predict(_check_texts(texts))

    def create_cache(self) -> PredictionCache:
        """Return an object whose `predict(texts)` also reuses the spans of texts from its recent calls."""
        return PredictionCache(partial(_run_on_valid_texts, self._predictor.predict, self._post_processor.apply))

    def __getstate__(self) -> tuple[object, ...]:
        """Return the arguments for reloading, since ONNX Runtime sessions cannot be pickled."""
        return tuple(self._state)

    def __setstate__(self, values: tuple[str, str, Runtime, float | None]) -> None:
        """Reload the model, unless its files changed."""
        state = _PickledState(*values)
        if (model := locate_model(state.directory)).compute_fingerprint() != state.fingerprint:
            raise ModelError(
                f"The model in {state.directory} changed after this Tagger was loaded.\n"
                "Load it again with Tagger.from_pretrained."
            )
        Tagger.__init__(self, model, state.runtime, state.min_score)


def _check_texts(texts: Iterable[str]) -> list[str]:
    if isinstance(texts, str):
        raise TypeError("texts is one string. Pass a list of strings.")
    if isinstance(texts, Mapping) or hasattr(texts, "columns"):  # iteration would yield the column names
        raise TypeError(f'texts is a {type(texts).__name__}. Pass one column of it, such as texts["text"].')
    texts = list(texts)
    for index, text in enumerate(texts):
        if not isinstance(text, str):
            raise TypeError(f"texts[{index}] is {text!r}, not a string. Replace missing texts with ''.")
    return texts


def _run_on_valid_texts(
    predict: Callable[[list[str]], list[list[Span]]],
    post_process: Callable[[str, list[Span]], list[Span]],
    texts: list[str],
) -> list[list[Span]]:
    """The model gets `texts` without surrogates, and each mention is sliced from the given text."""
    valid_texts = list(map(replace_surrogates, texts))
    predictions = map(post_process, valid_texts, predict(valid_texts))
    return [
        spans if valid_text == text else [replace(span, text=text[span.start : span.end]) for span in spans]
        for text, valid_text, spans in zip(texts, valid_texts, predictions, strict=True)
    ]
