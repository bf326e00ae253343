"""A saved ensemble: `ensemble.json` lists its stages, and `members/` has a complete model for each."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from healthner.errors import ModelError
from healthner.models.base import Runtime, RuntimeInfo
from healthner.models.ensemble.cascade import CascadeOutput, Stage, run_cascade, select_spans
from healthner.models.ensemble.member import MEMBERS_DIRECTORY, Member
from healthner.models.loading import locate_model
from healthner.records import Span
from healthner.storage.atomic import read_json
from healthner.storage.manifest import MANIFEST_FILE
from healthner.storage.model_manifest import ModelManifest
from healthner.storage.serialization import deserialize_value

STAGES_FILE = "ensemble.json"


class EnsemblePredictor:
    def __init__(self, stages: Sequence[Stage], members: Sequence[Member]) -> None:
        self.stages, self._members = stages, members
        runtimes = {stage.member: member.runtime["runtime"] for stage, member in zip(stages, members, strict=True)}
        self.runtime = RuntimeInfo(runtime=members[-1].runtime["runtime"], members=runtimes)

    def run_stages(self, texts: Sequence[str]) -> CascadeOutput:
        def run_member(member: Member, indices: list[int]) -> list[list[Span]]:
            return member.find_candidates([texts[index] for index in indices])

        return run_cascade(self.stages, [partial(run_member, member) for member in self._members], len(texts))

    def find_candidates(self, texts: Sequence[str]) -> list[list[Span]]:
        return self.run_stages(texts).candidates

    def predict(self, texts: Sequence[str]) -> list[list[Span]]:
        return select_spans(self.find_candidates(texts))


def load_predictor(directory: Path, manifest: ModelManifest, runtime: Runtime) -> EnsemblePredictor:
    stages: list[Stage] = [deserialize_value(Stage, stage) for stage in read_json(directory / STAGES_FILE)["stages"]]
    paths = [f"{MEMBERS_DIRECTORY}/{stage.member}" for stage in stages]
    if unlisted_paths := [path for path in paths if f"{path}/{MANIFEST_FILE}" not in manifest.files]:
        message = f"{directory / STAGES_FILE} names {unlisted_paths[0]}, which is not a part of this model."
        raise ModelError(f"{message}\nCopy or download the model again.")
    if runtime == "exact":
        stages = [replace(stage, exit_threshold=0) for stage in stages]
    return EnsemblePredictor(stages, [Member(locate_model(directory / path), runtime) for path in paths])
