"""A Gradio page that highlights the mentions in a typed tweet."""

import os

from healthner.errors import HealthnerError
from healthner.hub.cards import WIDGET_TEXTS
from healthner.records import Span
from healthner.tagging.tagger import Tagger

MAX_TEXT_LENGTH = 10_000

# A range of the text, with its label if it is a mention.
_Segment = tuple[str, str | None]


def serve_demo(model: str, host: str | None = None, port: int | None = None) -> None:
    """Block while serving. In a Space, Gradio takes `host` and `port` from the environment."""
    os.environ["GRADIO_ANALYTICS_ENABLED"] = "False"
    try:
        import gradio as gr
    except ImportError:
        raise HealthnerError('The demo needs Gradio.\nIn the checkout, run `pip install ".[demo]"`.') from None
    tagger = Tagger.from_pretrained(model)

    def tag_text(text: str) -> tuple[list[_Segment], list[list[object]]]:
        if len(text) > MAX_TEXT_LENGTH:
            raise gr.Error(f"The limit is {MAX_TEXT_LENGTH:,} characters. Use `healthner tag` for longer texts.")
        spans = tagger(text)
        return _split_segments(text, spans), [
            [span.text, span.label, span.start, span.end, span.score] for span in spans
        ]

    with gr.Blocks(title="healthner", analytics_enabled=False) as page:
        gr.Markdown("# healthner")
        textbox = gr.Textbox(label="Tweet", lines=2, elem_id="tweet")
        button = gr.Button("Find mentions", variant="primary")
        highlighted = gr.HighlightedText(label="Mentions", elem_id="mentions")
        table = gr.Dataframe(headers=["mention", "label", "start", "end", "score"], interactive=False)
        gr.Examples([text for texts in WIDGET_TEXTS.values() for text in texts], textbox, cache_examples=False)
        gr.on([button.click, textbox.submit], tag_text, textbox, [highlighted, table], api_name="tag")
    # The default theme loads its fonts from Google.
    theme = gr.themes.Default(font=["sans-serif"], font_mono=["monospace"])
    page.launch(server_name=host, server_port=port, share=False, footer_links=[], theme=theme)


def _split_segments(text: str, spans: list[Span]) -> list[_Segment]:
    segments: list[_Segment] = []
    consumed = 0
    for span in spans:
        segments += [(text[consumed : span.start], None), (text[span.start : span.end], span.label)]
        consumed = span.end
    return [segment for segment in [*segments, (text[consumed:], None)] if segment[0]]
