"""Selection of an ensemble's members, stackers and exit threshold, from each member's candidates on one split."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

from healthner.models.ensemble.cascade import CascadeOutput, Stage, run_cascade, select_spans
from healthner.models.ensemble.stacker import Candidates, CandidateTable, fit_stacker
from healthner.records import Record, Span, filter_by_score
from healthner.scoring.matching import compute_strict_f1
from healthner.scoring.threshold import has_enough_spans_to_tune

logger = logging.getLogger(__name__)

# A member whose strict F1 is this far below the best one's cannot tell which of its spans are certain.
_MAX_MEMBER_F1_GAP = 0.1
_EXIT_THRESHOLDS = [0.01, 0.02, 0.03, *(step / 40 for step in range(2, 19))]


@dataclass
class StageSelector:
    records: Sequence[Record]
    # For each member, cheapest first, its candidates for each of `records`.
    candidates: Mapping[str, Candidates]
    min_score: float

    def select_stages(self, max_f1_loss: float) -> list[Stage]:
        stages = self._fit_stages(self._select_members(max_f1_loss))
        if len(stages) > 1 and not has_enough_spans_to_tune(self.records):
            logger.warning("The model-selection split has too few spans for early exit, so every member always runs.")
            return stages
        min_f1 = self.compute_f1(stages) - max_f1_loss
        # F1 is noisy, so a threshold that is within the loss after a lower one that is not would be so by chance.
        for threshold in _EXIT_THRESHOLDS:
            trial_stages = [*(replace(stage, exit_threshold=threshold) for stage in stages[:-1]), stages[-1]]
            if self.compute_f1(trial_stages) < min_f1:
                break
            stages = trial_stages
        return stages

    def _select_members(self, max_f1_loss: float) -> list[str]:
        if not any(record.spans for record in self.records):
            return list(self.candidates)
        f1 = {name: self.compute_f1(self._fit_stages([name])) for name in self.candidates}
        best_name = max(f1, key=f1.__getitem__)
        names = [name for name in f1 if f1[name] >= f1[best_name] - _MAX_MEMBER_F1_GAP]
        if self.compute_f1(self._fit_stages(names)) < f1[best_name] - max_f1_loss:
            names = [best_name]
        for name in (name for name in f1 if name not in names):
            message = "The member %s is left out: its strict F1 is %.3f, against %.3f for %s."
            logger.warning(message, name, f1[name], f1[best_name], best_name)
        return names

    def _fit_stages(self, names: list[str]) -> list[Stage]:
        gold, candidates = [record.spans for record in self.records], [self.candidates[name] for name in names]
        return [
            Stage(name, fit_stacker(CandidateTable(candidates[:count]), gold)) for count, name in enumerate(names, 1)
        ]

    def run_stages(self, stages: Sequence[Stage]) -> CascadeOutput:
        def get_candidates(name: str, indices: list[int]) -> list[Sequence[Span]]:
            return [self.candidates[name][index] for index in indices]

        return run_cascade(stages, [partial(get_candidates, stage.member) for stage in stages], len(self.records))

    def compute_f1(self, stages: Sequence[Stage]) -> float:
        predictions = select_spans(self.run_stages(stages).candidates)
        gold = (record.spans for record in self.records)
        return compute_strict_f1(gold, (filter_by_score(spans, self.min_score) for spans in predictions))
