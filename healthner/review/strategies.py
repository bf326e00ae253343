"""The choice of tweets from a stream, in memory proportional to the sample."""

import hashlib
import heapq
from collections import Counter
from collections.abc import Iterable
from operator import itemgetter
from typing import Literal

from healthner.errors import InvalidOptionError
from healthner.records import Record, Span
from healthner.text.terms import compute_term_key

Strategy = Literal["random", "uncertainty"]
# The uncertain tweets among which different terms are preferred, as a multiple of the sample size.
_CANDIDATE_FACTOR = 5


def draw_sample(records: Iterable[Record], size: int, strategy: Strategy, seed: int) -> list[Record]:
    """The sample does not depend on the order of `records`, whose ids must be distinct."""

    def hash_id(record: Record) -> bytes:
        return hashlib.blake2b(f"{seed} {record.id}".encode(errors="replace"), digest_size=8).digest()

    if strategy == "random":
        return heapq.nsmallest(size, records, hash_id)
    scored = ((span, record) for record in records if (span := _find_least_certain_span(record)))
    candidates = heapq.nsmallest(size * _CANDIDATE_FACTOR, scored, lambda item: (item[0].score, hash_id(item[1])))
    if not candidates:
        message = "No span has a score, which --strategy uncertainty needs.\nPass the output of `healthner tag`."
        raise InvalidOptionError(message, "strategy")
    ranked, term_counts = [], Counter[str]()
    for span, record in candidates:
        ranked.append((term_counts[term := compute_term_key(record.get_mention(span))], record))
        term_counts[term] += 1
    return [record for _, record in sorted(ranked, key=itemgetter(0))[:size]]


def _find_least_certain_span(record: Record) -> Span | None:
    return min(
        (span for span in record.spans if span.score is not None), key=lambda span: span.score or 0, default=None
    )
