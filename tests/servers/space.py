"""A static Space in a browser. Its files come from loopback, and npm's packages stand in for their CDN."""

import mimetypes
import re
import tarfile
import urllib.request
from contextlib import contextmanager

from servers.loopback import serve_loopback

from healthner.hub.static_space import BROWSER_MODULES

_CDN_URL = re.compile(r"https://cdn\.jsdelivr\.net/npm/((?:@[^/]+/)?([^/@]+))@([^/]+)/(.*)")
_CONTENT_TYPES = {".mjs": "text/javascript", ".wasm": "application/wasm"}
# Returns the spans of each text, with offsets in code points, and the milliseconds that it took.
_FIND_SPANS = """async (texts) => {
    const findSpans = await (await import("./tagger.js")).loadTagger();
    const results = [];
    for (const text of texts) {
        const startTime = performance.now(), spans = await findSpans(text), time = performance.now() - startTime;
        const convert = (offset) => [...text.slice(0, offset)].length;
        results.push([spans.map((span) => [convert(span.start), convert(span.end), span.label]), time]);
    }
    return results;
}"""


def download_browser_modules(directory):
    """Unpack each pinned package into `directory`, unless it is there."""
    for package, name, version, _ in (_CDN_URL.fullmatch(url).groups() for url in BROWSER_MODULES.values()):
        if not (target := directory / f"{name}-{version}").exists():
            url = f"https://registry.npmjs.org/{package}/-/{name}-{version}.tgz"
            with (
                urllib.request.urlopen(url, timeout=300) as response,
                tarfile.open(fileobj=response, mode="r|gz") as archive,
            ):
                archive.extractall(partial_target := directory / f"{target.name}.partial", filter="data")
            partial_target.rename(target)
    return directory


@contextmanager
def open_space(page, directory, module_directory):
    """Yield the list of the page's requests, each with the file that answered it. Any other request is aborted."""
    requests = []

    def get_content_type(file):
        return _CONTENT_TYPES.get(file.suffix) or mimetypes.guess_type(file)[0] or "application/octet-stream"

    def serve_file(method, path, headers, content):
        file = directory / (path.lstrip("/") or "index.html")
        return (200, file.read_bytes(), {"Content-Type": get_content_type(file)}) if file.is_file() else (404, b"", {})

    def handle_route(route):
        file = None
        if route.request.url.startswith(url):
            file = directory / (route.request.url.removeprefix(url).lstrip("/") or "index.html")
            route.continue_()
        elif match := _CDN_URL.fullmatch(route.request.url):
            file = module_directory / f"{match[2]}-{match[3]}" / "package" / match[4]
            route.fulfill(path=file, content_type=get_content_type(file), headers={"Access-Control-Allow-Origin": "*"})
        else:
            route.abort()
        requests.append((route.request, file))

    with serve_loopback(serve_file) as url:
        page.route("**/*", handle_route)
        page.goto(url)
        page.locator("#status", has_text=re.compile("Mentions|failed")).wait_for(timeout=300_000)
        yield requests


def find_spans(page, texts):
    """Return a list of [start, end, label] for each text, and the milliseconds for each."""
    return tuple(zip(*page.evaluate(_FIND_SPANS, texts), strict=True))
