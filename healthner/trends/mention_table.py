"""The date, the group and the mentions of each tweet, as integer arrays: 24 bytes for a tweet, and 16 for a mention."""

from array import array
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from healthner.errors import InvalidRowError
from healthner.records import Record
from healthner.trends.local_dates import DayCandidates

# A tweet's date, its group, and the source of its date.
Context = tuple[DayCandidates, str, str]


class MentionType(NamedTuple):
    """The mentions that are counted alike."""

    text: str
    label: str
    concept_id: Any = None
    concept_name: Any = None
    assertion: Any = None
    experiencer: Any = None


class MentionTable:
    """A date is stored under both orders of day and month, since the order is known only after the last record."""

    def __init__(self, min_score: float | None) -> None:
        self._min_score = min_score
        self.has_scores, self.low_score_count = False, 0
        self._context_ids: dict[Context, int] = {}
        self._type_ids: dict[tuple[Any, ...], int] = {}
        # The key, the minute of the day and the context of each tweet. The type and the tweet of each mention.
        self._tweet_values, self._mention_values = array("q"), array("q")

    @property
    def tweet_count(self) -> int:
        return len(self._tweet_values) // 3

    @property
    def _tweets(self) -> np.ndarray:
        return np.frombuffer(self._tweet_values, np.int64).reshape(-1, 3)

    @property
    def _mentions(self) -> np.ndarray:
        return np.frombuffer(self._mention_values, np.int64).reshape(-1, 2)

    def add_tweet(self, record: Record, key: int, minute: int, context: Context) -> None:
        """Tweets with equal `key` are duplicates."""
        text, type_ids, values, index = record.text or "", self._type_ids, self._mention_values, self.tweet_count
        self._tweet_values.extend((key, minute, self._context_ids.setdefault(context, len(self._context_ids))))
        for span in record.entities or ():
            if self._min_score is not None and span.score is not None:
                self.has_scores = True
                if span.score < self._min_score:
                    self.low_score_count += 1
                    continue
            fields: tuple[object, ...] = (text[span.start : span.end], span.label)
            if extra := span.extra:
                get = extra.get
                fields += (get("concept_id"), get("concept_name"), get("assertion"), get("experiencer"))
            try:
                values.append(type_ids.setdefault(fields, len(type_ids)))
            except TypeError:
                problem = f"a concept, an assertion or an experiencer in tweet {record.id} is not a string."
                raise InvalidRowError(f"{problem}\nCorrect it, or run `healthner enrich` again.") from None
            values.append(index)

    def merge(self, later: "MentionTable") -> None:
        tweets, mentions = later._tweets.copy(), later._mentions + [0, self.tweet_count]
        tweets[:, 2] = _register_keys(later._context_ids, self._context_ids)[tweets[:, 2]]
        mentions[:, 0] = _register_keys(later._type_ids, self._type_ids)[mentions[:, 0]]
        self._tweet_values.frombytes(tweets.tobytes())
        self._mention_values.frombytes(mentions.tobytes())
        self.has_scores |= later.has_scores
        self.low_score_count += later.low_score_count

    def remove_duplicates(self) -> int:
        """Keep the first tweet with each key, and return the number of the others."""
        is_kept = np.zeros(self.tweet_count, bool)
        is_kept[np.unique(self._tweets[:, 0], return_index=True)[1]] = True
        if duplicate_count := int((~is_kept).sum()):
            mentions = self._mentions[is_kept[self._mentions[:, 1]]]
            mentions[:, 1] = (np.cumsum(is_kept) - 1)[mentions[:, 1]]
            self._tweet_values = array("q", self._tweets[is_kept].tobytes())
            self._mention_values = array("q", mentions.tobytes())
        return duplicate_count

    def list_types(self) -> list[MentionType]:
        """A type that only duplicates had is included."""
        return [MentionType(*fields) for fields in self._type_ids]

    def get_mentions(self) -> tuple[np.ndarray, np.ndarray]:
        """Return each mention's index in `list_types`, and its tweet's index."""
        return self._mentions[:, 0], self._mentions[:, 1]

    def get_times(self, order_index: int) -> tuple[np.ndarray, np.ndarray]:
        """Return each tweet's date, as an ordinal, and its minute of the day. `order_index` selects the candidate."""
        days = [candidates[order_index] for candidates, _, _ in self._context_ids]
        return np.array([day and day.toordinal() for day in days])[self._tweets[:, 2]], self._tweets[:, 1]

    def _count_tweets(self, context_values: Sequence[str]) -> Counter[str]:
        """Count the tweets by the value that `context_values` gives their context."""
        counts = Counter[str]()
        for value, count in zip(context_values, np.bincount(self._tweets[:, 2]).tolist(), strict=False):
            counts[value] += count
        return +counts

    def count_date_sources(self) -> dict[str, int]:
        return dict(self._count_tweets([date_source for _, _, date_source in self._context_ids]))

    def get_groups(self) -> tuple[list[str], np.ndarray]:
        """Return the groups, sorted, and each tweet's index among them. Values that differ in case are one group."""
        counts = self._count_tweets(values := [group for _, group, _ in self._context_ids])
        names = {value.casefold(): value for value in sorted(counts, key=lambda value: (counts[value], value))}
        indices = {key: index for index, key in enumerate(sorted(names))}
        context_groups = np.array([indices.get(value.casefold(), 0) for value in values])
        return [names[key] for key in indices], context_groups[self._tweets[:, 2]]


def _register_keys(keys: Iterable[Any], ids: dict[Any, int]) -> np.ndarray:
    """Return the id of each of `keys`. A new one gets the next id."""
    return np.array([ids.setdefault(key, len(ids)) for key in keys], np.int64)
