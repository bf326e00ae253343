"""Grouping of a stream into chunks of bounded size."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

ItemT = TypeVar("ItemT")


def iter_chunks(
    items: Iterable[ItemT], get_text: Callable[[ItemT], str], max_characters: int, max_items: int | None = None
) -> Iterator[list[ItemT]]:
    """End a chunk once it exceeds `max_characters` or has `max_items`."""
    chunk: list[ItemT] = []
    character_count = 0
    for item in items:
        chunk.append(item)
        character_count += len(get_text(item))
        if len(chunk) == max_items or character_count > max_characters:
            yield chunk
            chunk, character_count = [], 0
    if chunk:
        yield chunk
