"""Tuning and saving of an ensemble of trained models."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from healthner.diagnostics import Diagnostics
from healthner.models.base import Learner, SolverJob
from healthner.models.ensemble.cascade import Stage
from healthner.models.ensemble.member import MEMBERS_DIRECTORY, Member, assign_member_names, estimate_cost
from healthner.models.ensemble.predictor import STAGES_FILE, EnsemblePredictor
from healthner.models.ensemble.selection import StageSelector
from healthner.models.loading import locate_model
from healthner.models.options import EnsembleOptions
from healthner.records import Record, Span
from healthner.storage.atomic import copy_files, write_json
from healthner.storage.manifest import MANIFEST_FILE
from healthner.storage.model_manifest import DecodingConfig, RunSettings, RunSummary
from healthner.storage.serialization import serialize_value

logger = logging.getLogger(__name__)

# With calibrated probabilities, a span raises the expected F1 if its probability exceeds half of that F1. F1 is flat
# around that threshold, so tuning it on a small split would only add noise.
_DEFAULT_MIN_SCORE = 0.4


class EnsembleLearner(Learner):
    """`options.members` must be trained models."""

    def __init__(self, options: EnsembleOptions, labels: list[str]) -> None:
        specs = options.members or []
        names = assign_member_names(specs)
        models = [
            (name, locate_model(spec).match_labels(spec, labels)) for name, spec in zip(names, specs, strict=True)
        ]
        # Cheapest first. After the job has run, only the selected ones.
        self.models = dict(sorted(models, key=lambda item: estimate_cost(item[1])))
        self._update_contains_text()
        self.min_score = _DEFAULT_MIN_SCORE if options.min_score is None else options.min_score
        self.settings: RunSettings = {}
        self._max_f1_loss = options.max_f1_loss

    def _update_contains_text(self) -> None:
        self.contains_text = any(model.manifest.contains_text for model in self.models.values())

    def build_job(self, train: Sequence[Record], development: Sequence[Record]) -> SolverJob:
        return SolverJob(fit=partial(self._fit, development), diagnostics=Diagnostics())

    def _fit(self, development: Sequence[Record]) -> None:
        """The members run as they will by default, so that the thresholds suit their quantized exports."""
        members = {name: Member(model, "auto") for name, model in self.models.items()}
        texts = [record.text_or_empty for record in development]
        candidates = {name: member.find_candidates(texts) for name, member in members.items()}
        selector = StageSelector(development, candidates, self.min_score)
        stages = selector.select_stages(self._max_f1_loss)
        self.models = {stage.member: self.models[stage.member] for stage in stages}
        self._update_contains_text()
        self._predictor = EnsemblePredictor(stages, [members[name] for name in self.models])
        self.settings = {"members": ", ".join(self.models), "exit_threshold": stages[0].exit_threshold}
        self.settings |= _describe_members([model.manifest.run for model in self.models.values()])
        if stages[0].exit_threshold:
            self.settings |= _measure_early_exit(selector, stages)
        logger.info("\n".join(f"{name.replace('_', ' ')}: {value}" for name, value in self.settings.items()))

    def predict(self, texts: Sequence[str]) -> list[list[Span]]:
        return self._predictor.predict(texts)

    def save(self, directory: Path) -> DecodingConfig:
        write_json(directory / STAGES_FILE, {"stages": list(map(serialize_value, self._predictor.stages))})
        for name, model in self.models.items():
            member_directory = directory / MEMBERS_DIRECTORY / name
            copy_files([MANIFEST_FILE, *model.manifest.files], model.directory, member_directory)
            if model.manifest.tags:  # `match_labels` may have changed them
                model.manifest.write(member_directory)
        return DecodingConfig()


def _describe_members(runs: list[RunSummary]) -> RunSettings:
    """Return what the card must credit or disclose: the encoders, and the largest counts of model-written tweets."""
    settings: RunSettings = {"encoders": ", ".join(dict.fromkeys(filter(None, (run.base_model_id for run in runs))))}
    settings |= {name: max(int(run.settings.get(name, 0)) for run in runs) for name in ("instances", "negatives")}
    return {name: value for name, value in settings.items() if value}


def _measure_early_exit(selector: StageSelector, stages: list[Stage]) -> RunSettings:
    """Return the figures of the model-selection split."""
    text_counts = selector.run_stages(stages).text_counts
    return {
        "selection F1 with every member": round(selector.compute_f1([replace(s, exit_threshold=0) for s in stages]), 4),
        "selection F1 with early exit": round(selector.compute_f1(stages), 4),
        "selection tweets that reach each member": ", ".join(f"{count / text_counts[0]:.0%}" for count in text_counts),
    }
