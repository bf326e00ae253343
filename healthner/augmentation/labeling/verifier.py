"""Completion and verification of the labels that the lexicon gave to instances."""

import logging
from collections.abc import Sequence
from dataclasses import replace

from healthner.augmentation.context import Draft, GenerationContext, Statistic
from healthner.augmentation.labeling.confirmation import UNCONFIRMED_MENTIONS, flag_unconfirmed_mentions
from healthner.augmentation.labeling.external_tagger import ExternalTagger
from healthner.augmentation.labeling.first_tagger import find_cross_validated_candidates
from healthner.augmentation.labeling.vocabulary_lexicon import build_vocabulary_lexicon
from healthner.augmentation.labeling.voting import Votes, resolve_votes
from healthner.enrichment.linking.sources import open_vocabularies
from healthner.records import Record, Span, collect_labels
from healthner.text.masking import MASKED_SPANS, replace_masked_spans

logger = logging.getLogger(__name__)

_LEXICON_WEIGHT, _VOCABULARY_WEIGHT, _LLM_WEIGHT = 1.0, 0.9, 0.9
# With a tagger, a span needs the lexicon's weight. Alone, these give it that from a probability of 0.8, and of 0.98.
_TAGGER_WEIGHT, _FIRST_TAGGER_WEIGHT = 1.25, 1.02
# Below this probability of any overlapping span, a tagger votes against a span of the lexicon.
_MAX_DISSENT_SCORE = 0.1
_MIN_CONFIRMING_SCORE = 0.5
# Where the lexicon has a span, a vocabulary often has only its head word, and a small LLM often has another label.
_OVERLAP_FACTOR = 0.5
# Each fold of fewer instances teaches a first tagger too little.
_MIN_FIRST_TAGGER_INSTANCES = 50


class LabelVerifier:
    def __init__(self, context: GenerationContext) -> None:
        """Load the tagger and the vocabularies now, so that an error in them costs no LLM request."""
        self._context, options, labels = context, context.options, collect_labels(context.gold)
        self._tagger = ExternalTagger(options.tagger, options.tagger_labels or {}, labels) if options.tagger else None
        sources = open_vocabularies(options.vocabulary or [], options.vocabulary_encoding)
        self._vocabulary = build_vocabulary_lexicon(sources, context.gold, labels) if sources else None

    def verify_drafts(self, drafts: Sequence[Draft]) -> list[Record]:
        """Return the instances. Where the evidence conflicts, one has masked spans in place of labels."""
        inexact = [draft for draft in drafts if not draft.is_exact]
        records, votes = [draft.record for draft in inexact], list(map(self._collect_votes, inexact))
        resolved = [_apply_votes(*pair, _VOCABULARY_WEIGHT) for pair in zip(records, votes, strict=True)]
        verified, statistics = {}, self._context.statistics
        for record, other_votes, tagger_votes in zip(records, votes, self._run_tagger(records, resolved), strict=True):
            verified[record.id] = instance = self._resolve_instance(record, other_votes, tagger_votes)
            statistics[Statistic.ADDED_MENTION] += len(set(instance.spans) - set(record.spans))
            if MASKED_SPANS in instance.meta:
                statistics[Statistic.MASKED_INSTANCE] += 1
            elif UNCONFIRMED_MENTIONS in instance.meta:
                statistics[Statistic.UNCONFIRMED_INSTANCE] += 1
        return [verified.get(draft.record.id, draft.record) for draft in drafts]

    def _resolve_instance(self, record: Record, votes: list[Votes], tagger_votes: Votes | None) -> Record:
        """`votes` begin with the lexicon's. A first tagger learned from that, and so confirms nothing."""
        candidates = tagger_votes.spans if tagger_votes else ()
        confirmed_spans = [span for source in votes[1:] for span in source.spans]
        confirmed_spans += (span for span in candidates if self._tagger and (span.score or 0) >= _MIN_CONFIRMING_SCORE)
        if tagger_votes:
            record = _apply_votes(record, [*votes, tagger_votes], _LEXICON_WEIGHT)
        else:
            record = _apply_votes(record, votes, _VOCABULARY_WEIGHT)
        # Only the LLM's own list covers every label.
        return flag_unconfirmed_mentions(
            record, confirmed_spans if self._context.uses_json_schema else None, candidates
        )

    def _collect_votes(self, draft: Draft) -> list[Votes]:
        vocabulary_spans = self._vocabulary.annotate(draft.record.text_or_empty) if self._vocabulary else []
        votes = [Votes(draft.record.spans, _LEXICON_WEIGHT)]
        for spans, weight in ((draft.reported_spans, _LLM_WEIGHT), (vocabulary_spans, _VOCABULARY_WEIGHT)):
            overlapping = [span for span in spans if any(map(span.overlaps, draft.record.spans))]
            votes += [Votes(overlapping, weight * _OVERLAP_FACTOR), Votes([*set(spans) - set(overlapping)], weight)]
        return votes

    def _run_tagger(self, records: Sequence[Record], resolved: Sequence[Record]) -> Sequence[Votes | None]:
        """Return the votes on each record, or None if there is no tagger. A first tagger learns from `resolved`."""
        options, gold = self._context.options, self._context.gold
        if self._tagger:
            candidates = self._tagger.find_candidates([record.text_or_empty for record in records])
            weight, labels = _TAGGER_WEIGHT, list(self._tagger.label_mapping.values())
        elif options.first_tagger and len(records) >= _MIN_FIRST_TAGGER_INSTANCES:
            candidates = find_cross_validated_candidates(gold, resolved, options.first_tagger_encoder, options.seed)
            weight, labels = _FIRST_TAGGER_WEIGHT, collect_labels(gold)
        else:
            if options.first_tagger and records:
                logger.info("No first tagger is trained: it needs %d instances.", _MIN_FIRST_TAGGER_INSTANCES)
            return [None] * len(records)
        pairs = zip(records, candidates, strict=True)
        return [Votes([*spans, *_list_dissent(record, spans, labels)], weight) for record, spans in pairs]


def _list_dissent(record: Record, candidates: Sequence[Span], labels: Sequence[str]) -> list[Span]:
    """Return an unlabelled span for each of `record` in which a tagger of `labels` finds no mention."""
    return [
        Span(span.start, span.end, "")
        for span in record.spans
        if span.label in labels
        if sum(candidate.score or 0 for candidate in candidates if candidate.overlaps(span)) < _MAX_DISSENT_SCORE
    ]


def _apply_votes(record: Record, votes: Sequence[Votes], min_weight: float) -> Record:
    labelled, masked = resolve_votes(votes, min_weight)
    return replace_masked_spans(replace(record, entities=labelled), masked)
