"""A model's static Space in Chromium: its agreement with Tagger, its download size, and its time for a tweet."""

import argparse
import gzip
import shutil
import statistics
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

from healthner import Span, Tagger, read_records
from healthner.cli.output import format_table
from healthner.hub.model_space import write_model_space
from healthner.hub.space import SpaceOptions
from healthner.scoring.matching import compute_strict_f1
from healthner.storage.cache import get_cache_directory

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from servers.space import download_browser_modules, find_spans, open_space


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("data")
    parser.add_argument("--split")
    parser.add_argument("--tweets", type=int, default=500)
    parser.add_argument("--screenshot", help="a .png file for the page at a phone's width")
    args = parser.parse_args()

    texts = [record.text for record in read_records(args.data, split=args.split)][: args.tweets]
    expected, modules = (
        Tagger.from_pretrained(args.model)(texts),
        download_browser_modules(get_cache_directory() / "npm"),
    )
    with tempfile.TemporaryDirectory() as directory, sync_playwright() as playwright:
        write_model_space(args.model, "static", SpaceOptions(space=Path(directory)))
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 390, "height": 640})
        with open_space(page, Path(directory), modules) as requests:
            files = {file: file.read_bytes() for _, file in requests}
            if args.screenshot:
                page.screenshot(path=args.screenshot, full_page=True)
            rows, milliseconds = find_spans(page, texts)
    actual = [[Span(*row) for row in text_rows] for text_rows in rows]
    libraries = [content for file, content in files.items() if file.is_relative_to(modules)]
    library_size, gzipped_size = (sum(map(len, side)) / 1e6 for side in (libraries, map(gzip.compress, libraries)))
    median, slowest = statistics.median(milliseconds), statistics.quantiles(milliseconds, n=20)[-1]
    results = {
        "tweets, and Tagger's spans": f"{len(texts)}, {sum(map(len, expected))}",
        "strict F1 against Tagger": f"{compute_strict_f1(expected, actual):.4f}",
        "MB of the Space's files": f"{sum(map(len, files.values())) / 1e6 - library_size:.1f}",
        "MB of the libraries: gzipped, and not": f"{gzipped_size:.1f}, {library_size:.1f}",
        "ms for a tweet: median, 95th percentile": f"{median:.0f}, {slowest:.0f}",
    }
    print(format_table(["", args.model], results.items()))


if __name__ == "__main__":
    main()
