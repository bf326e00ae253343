"""Adaptation of an encoder's tokenizer to tweets. Offsets still refer to the unmodified text."""

import json
from typing import Any

from tokenizers import Regex, Tokenizer, normalizers, pre_tokenizers

from healthner.text.normalization import HTML_ESCAPES

# Other platforms show a link's address, whose words are no mentions. Bluesky omits its scheme.
_LINK = r"(?:https?://(?!t\.co/)|(?<![\w@.-])(?:www\.|[\w.-]{1,63}\.(?:com|org|net|gov|edu|int|uk)/))[^\s)\]]*"
_REPLACEMENTS = (
    # A shortened link is about a dozen uninformative subwords, a seventh of the average tweet.
    (r"https?://t\.co/[A-Za-z0-9]+", " http"),
    # Most tokenizers drop line breaks, which are mention boundaries.
    (r"(?<=\S)[ \t\r]*+\n\s*+(?=\S)", " | "),
    # A word attached to a hashtag, another word or an emoji gets the subwords that it has in a sentence.
    (
        r"(?<=\p{Ll})(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}\p{Ll}{2})"
        r"|(?<=[^\p{L}\p{M}\s'’])(?=\p{L})|(?<=\P{L}['’])(?=\p{L})|(?<=[\p{L}\p{N}])(?=[\p{So}\p{Sk}\p{Cn}])",
        " ",
    ),
)


def adapt_tokenizer(tokenizer: Tokenizer) -> Tokenizer:
    """Add normalizers that run before any lower-casing. They are saved, so the `transformers` pipeline applies them.

    A tokenizer that was saved with some of them gets only the others.
    """
    config = json.loads(tokenizer.to_str())
    saved_steps = json.dumps(config["normalizer"]).replace("\\\\", "\\")
    has_replacements = _REPLACEMENTS[0][0] in saved_steps
    for component in ("pre_tokenizer", "post_processor"):
        _enable_word_prefixes(config[component])
    adapted = Tokenizer.from_str(json.dumps(config | {"padding": None, "truncation": None}))
    steps = _list_steps(adapted.normalizer)
    if not has_replacements:
        steps = [normalizers.Replace(Regex(pattern), text) for pattern, text in _REPLACEMENTS] + steps
        adapted.pre_tokenizer = pre_tokenizers.Sequence(
            [pre_tokenizers.WhitespaceSplit(), *_list_steps(adapted.pre_tokenizer)]
        )
    if _LINK not in saved_steps:
        steps = [normalizers.Replace(Regex(_LINK), " http"), *steps]
    if next(iter(HTML_ESCAPES)) not in saved_steps:
        # NFKC maps styled letters, such as the bold ones of the mathematical block, to plain ones.
        steps = [normalizers.NFKC(), *(normalizers.Replace(*item) for item in HTML_ESCAPES.items()), *steps]
    adapted.normalizer = normalizers.Sequence(steps)
    return adapted


def _list_steps(component: Any) -> list[Any]:
    if type(component) in (normalizers.Sequence, pre_tokenizers.Sequence):
        return list(component)  # a nested Sequence is lost on serialization
    return [] if component is None else [component]


def _enable_word_prefixes(config: object) -> None:
    """WhitespaceSplit removes the spaces, so each word needs its word-start marker added, and no offset trimming."""
    if isinstance(config, dict):
        for key, value in (("add_prefix_space", True), ("trim_offsets", False), ("prepend_scheme", "always")):
            if key in config:
                config[key] = value
        config = list(config.values())
    if isinstance(config, list):
        for child in config:
            _enable_word_prefixes(child)
