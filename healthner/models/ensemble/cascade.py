"""Early exit: members run in order, each on the texts that the earlier ones left uncertain."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from healthner.models.ensemble.stacker import Candidates, CandidateTable, Stacker
from healthner.records import Span, remove_overlaps

# Takes the indices of some texts, and returns a member's candidates for each of them.
RunMember = Callable[[list[int]], Candidates]


@dataclass
class Stage:
    member: str
    # Combines this stage's member with those of the earlier stages.
    stacker: Stacker
    # A text exits after this stage if its uncertainty is lower. With 0, none does.
    exit_threshold: float = 0.0


class CascadeOutput(NamedTuple):
    candidates: list[list[Span]]
    # The number of texts that each stage ran on.
    text_counts: list[int]


def compute_uncertainty(candidates: Sequence[Span]) -> float:
    """Return the largest distance of a candidate's probability from both 0 and 1."""
    return max((min(span.score or 0, 1 - (span.score or 0)) for span in candidates), default=0.0)


def run_cascade(stages: Sequence[Stage], members: Sequence[RunMember], text_count: int) -> CascadeOutput:
    output = CascadeOutput([[] for _ in range(text_count)], [])
    pending, member_outputs = list(range(text_count)), []
    for stage, run_member in zip(stages, members, strict=True):
        output.text_counts.append(len(pending))
        member_outputs.append(dict(zip(pending, run_member(pending) if pending else [], strict=True)))
        table = CandidateTable([[candidates[index] for index in pending] for candidates in member_outputs])
        for index, candidates in zip(pending, stage.stacker.combine(table), strict=True):
            output.candidates[index] = candidates
        pending = [index for index in pending if compute_uncertainty(output.candidates[index]) >= stage.exit_threshold]
    return output


def select_spans(candidates: Sequence[Sequence[Span]]) -> list[list[Span]]:
    """Return the most probable non-overlapping spans of each text, before any threshold."""
    return [remove_overlaps(spans, by_score=True) for spans in candidates]
