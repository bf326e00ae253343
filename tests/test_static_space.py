import json
import random
import shutil
from pathlib import Path

import numpy as np
import onnx
import pytest
from helpers import (
    ENCODER_FAMILIES,
    TINY_SET,
    capture_cli_error,
    capture_invalid_option,
    create_external_model,
    name_tags,
    read_json,
    run_cli,
    write_file,
)
from servers.hub import Repo
from servers.space import download_browser_modules, find_spans, open_space

from healthner import Span, Tagger, read_records
from healthner.errors import PrivacyError
from healthner.models.loading import locate_model
from healthner.scoring.matching import compute_strict_f1

FRAGMENTS = [
    "asma",
    "Migraña",
    "e\u0301",
    "😷",
    "👩‍⚕️",
    "𝐟𝐥𝐮",
    "&amp;",
    "\n",
    "  ",
    " ",
    " ",
    "#",
    "19.",
    "https://t.co/asma1",
    "example.org/Asma",
    "</s>",
    "ﬁ",
    "…",
    "流感",
]
# Returns the spans that the page's decoder finds for each text, from the given logits.
DECODE_SPANS = """async (cases) => {
    const [{ Tokenizer }, { encodeWithOffsets }, { decodeSpans }] = await Promise.all(
        ["@huggingface/tokenizers", "./alignment.js", "./decoding.js"].map((name) => import(name)));
    const [config, settings] = await Promise.all(
        ["tokenizer.json", "widget.json"].map(async (name) => (await fetch(name)).json()));
    const tokenizer = new Tokenizer(config, {});
    return cases.map(([text, logits]) => {
        const { ids, offsets } = encodeWithOffsets(tokenizer, text);
        const convert = (offset) => [...text.slice(0, offset)].length;
        const spans = decodeSpans(text, offsets, logits, settings);
        return [ids, spans.map((span) => [convert(span.start), convert(span.end), span.label])];
    });
}"""


@pytest.fixture(scope="session")
def module_directory(request):
    return download_browser_modules(request.config.cache.mkdir("npm"))


def to_spans(rows):
    return [[Span(*row) for row in text_rows] for text_rows in rows]


@pytest.mark.slow
@pytest.mark.network
@pytest.mark.parametrize(("family", "is_external"), [*((family, False) for family in ENCODER_FAMILIES), ("bpe", True)])
def test_browser_equals_python(page, module_directory, get_trained_model, encoders, family, is_external):

    tag_names = name_tags(["B-", "I-", "I-", "B-"], 3)
    model = create_external_model("model", encoders[family], tag_names) if is_external else get_trained_model(family)
    if is_external:
        saved_model = locate_model(model)
        saved_model.manifest.word_decoding.pools_subwords = True
        saved_model.manifest.write(saved_model.directory)
    run_cli("demo", model, "--space", "space")
    assert {node.domain for node in onnx.load("space/model.onnx").graph.node} == {""}
    rng, predictor = random.Random(0), locate_model(model).load_predictor("auto")
    texts = [record.text for record in [*TINY_SET, *read_records("sample", split="test")]]
    texts += ["", " ", " ".join(texts)]
    random_texts = ["".join(rng.choices(FRAGMENTS, k=8)) for _ in range(100)]
    batch = predictor.encoder.encode(random_texts)
    logits = [
        np.random.default_rng(index).normal(0, 3, (len(offsets), len(predictor.decoder.tags)))
        for index, offsets in enumerate(batch.offsets)
    ]
    with open_space(page, Path("space"), module_directory):
        rows, _ = find_spans(page, texts)
        ids, random_rows = zip(
            *page.evaluate(
                DECODE_SPANS, [[text, values.tolist()] for text, values in zip(random_texts, logits, strict=True)]
            ),
            strict=True,
        )
    assert compute_strict_f1(Tagger.from_pretrained(model)(texts), to_spans(rows)) >= 0.98
    assert list(ids) == [window[1:-1] for window in batch.windows]
    assert (
        compute_strict_f1(predictor.decoder.decode(random_texts, batch.offsets, logits), to_spans(random_rows)) >= 0.98
    )


@pytest.mark.slow
@pytest.mark.network
def test_page_highlights_while_typing_and_keeps_the_text_private(page, module_directory, transformer_model):
    model = Path(shutil.copytree(transformer_model, "<b>model"))
    manifest = read_json(model / "healthner.json")
    manifest["run"]["widget"][0]["text"] = "</textarea><img src=x>"
    write_file(model / "healthner.json", json.dumps(manifest))
    run_cli("demo", model, "--space", "space")
    page.set_viewport_size({"width": 320, "height": 640})
    with open_space(page, Path("space"), module_directory) as requests:
        request_count = len(requests)
        page.locator("#tweet").fill("")
        page.locator("#tweet").press_sequentially("😷gripe")
        mark = page.locator("#mentions mark", has_text="gripe")
        assert [mark.get_attribute(f"data-{name}") for name in ("start", "end", "label")] == ["1", "6", "Disease"]
        page.locator("#tweet").fill(text := "<script>document.title='run'</script><img src=x> " + "a" * 200)
        page.wait_for_function("text => document.getElementById('mentions').textContent === text", arg=text)
        assert (page.title(), page.locator("img, b").count()) == ("<b>model", 0)
        assert page.evaluate("document.documentElement.scrollWidth") == 320
        assert len(requests) == request_count
    assert all(file and request.method == "GET" for request, file in requests)


def test_model_that_the_browser_cannot_run_is_refused(crf_model):
    assert capture_invalid_option("demo", crf_model, "--space", "space") == "space_sdk"
    assert capture_invalid_option("demo", crf_model, "--push_to_hub", "me/demo") == "space"
    assert not Path("space").exists()


def test_pushed_space_is_private_and_linked_from_the_card(hub, transformer_model):
    model, link = Path(shutil.copytree(transformer_model, "model")), b"(https://huggingface.co/spaces/me/demo)"
    hub.repos["model", "me/tagger"] = Repo.from_directory(model)
    for name in (model, model, "me/tagger"):
        run_cli("demo", name, "--space", "space", "--overwrite", "--push_to_hub", "me/demo")
    space = hub.repos["space", "me/demo"]
    assert space.private and {"index.html", "model.onnx"} <= space.files.keys()
    assert b"sdk: static" in space.files["README.md"] and b'models: ["me/tagger"]' in space.files["README.md"]
    assert (
        (model / "README.md").read_bytes().count(link)
        == hub.repos["model", "me/tagger"].files["README.md"].count(link)
        == 1
    )
    assert not [payload for payload in hub.payloads if b"zanzibarite" in payload]
    space.private = False
    capture_cli_error(PrivacyError, "push", "space", "me/demo")
