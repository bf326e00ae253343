"""The CRF's features. Most depend on one word only, so tagging can sum cached scores. Models store their names."""

from functools import lru_cache
from itertools import groupby, pairwise

from healthner.text.normalization import fold_case_and_accents
from healthner.text.tokenization import strip_separator

CONTEXT_SIZE = 2
# The relative positions of the words whose features a word's tag depends on.
CONTEXT_OFFSETS = tuple(range(-CONTEXT_SIZE, CONTEXT_SIZE + 1))
# The tokens before the start and after the end of a text.
PADDING_TOKENS = [""] * CONTEXT_SIZE
# The feature of the tokens from each of these characters to the next whitespace.
_CONTAINERS = {"#": "inside=hashtag", "@": "inside=handle"}


@lru_cache(maxsize=4096)
def _get_character_class(character: str) -> str:
    return "X" if character.isupper() else "x" if character.isalpha() else "9" if character.isdigit() else "."


def _replace_url(word: str) -> str:
    return "http" if "://" in word else word


def extract_features(token: str) -> tuple[list[str], list[str], list[str]]:
    """Return the features that are visible up to distance 0, 1 and 2. `token` is a word with its separator."""
    if not token:
        return [], [], ["edge"]
    word = strip_separator(token)
    separator = "glued" if word == token else "line" if "\n" in token else "space"
    word = _replace_url(word)
    folded, shape = fold_case_and_accents(word), "".join([key for key, _ in groupby(map(_get_character_class, word))])
    local = ["bias", f"length={min(len(word), 12)}"]
    local += [f"start{size}={folded[:size]}" for size in (3, 4, 6, 8)]
    local += [f"end{size}={folded[-size:]}" for size in (2, 4, 5, 7)]
    adjacent = [f"shape={shape}", f"gap={separator}", f"gap-shape={separator}{shape}"]
    adjacent += [f"end3={folded[-3:]}", f"start5={folded[:5]}"]
    return local, adjacent, [f"word={folded}"]


@lru_cache(maxsize=1 << 17)
def _fold_token(token: str) -> str:
    return fold_case_and_accents(_replace_url(strip_separator(token)))


def extract_context_features(tokens: list[str]) -> list[tuple[list[str], tuple[int, ...]]]:
    """Return the kinds of feature that depend on earlier tokens: a name for each token, and the visible offsets."""
    words = list(map(_fold_token, tokens))
    bigrams = [f"bigram={previous} {word}" for previous, word in pairwise(["", *words])]
    containers, container = [], ""
    for token, word in zip(tokens, words, strict=True):
        if not token or token[0].isspace():
            container = ""
        containers.append(container)
        container = _CONTAINERS.get(word, container)
    return [(bigrams, (0, 1)), (containers, (0,))]


@lru_cache(maxsize=1 << 17)
def _extract_features_by_offset(token: str) -> list[list[str]]:
    groups = extract_features(token)
    return [[f"{offset}:{name}" for group in groups[abs(offset) :] for name in group] for offset in CONTEXT_OFFSETS]


def extract_sequence_features(tokens: list[str]) -> list[list[str]]:
    """Return the features of each token and its context, as CRFsuite takes them."""
    padded_tokens, columns = PADDING_TOKENS + tokens + PADDING_TOKENS, range(len(CONTEXT_OFFSETS))
    padded = list(map(_extract_features_by_offset, padded_tokens))
    rows = [[name for column in columns for name in padded[index + column][column]] for index in range(len(tokens))]
    for names, offsets in extract_context_features(padded_tokens):
        for offset in offsets:
            for row, name in zip(rows, names[CONTEXT_SIZE + offset :], strict=False):
                row += [f"{offset}:{name}"] * bool(name)
    return rows
