"""The plain text of a fragment of HTML."""

from html.parser import HTMLParser

_PARAGRAPH_TAGS = frozenset({"p", "blockquote", "pre", "ul", "ol", "div", "h1", "h2", "h3", "h4", "h5", "h6"})


class _TextExtractor(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.paragraphs: list[list[str]] = [[]]

    def handle_starttag(self, tag: str, attrs: object) -> None:
        if tag in ("br", "li"):
            self.paragraphs[-1].append("\n")
        self.handle_endtag(tag)

    def handle_endtag(self, tag: str) -> None:
        if tag in _PARAGRAPH_TAGS:
            self.paragraphs.append([])

    def handle_data(self, data: str) -> None:
        self.paragraphs[-1].append(data)


def extract_text(html: str) -> str:
    """Remove the tags, and decode the character references. An empty line separates paragraphs."""
    extractor = _TextExtractor()
    extractor.feed(html)
    extractor.close()
    return "\n\n".join(filter(None, ("".join(parts).strip() for parts in extractor.paragraphs)))
