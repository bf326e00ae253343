import os
import subprocess
from pathlib import Path

import pytest
from helpers import build_command, capture_invalid_option, find_free_port, run_cli, run_python


@pytest.mark.slow
def test_page_highlights_mentions_and_escapes_html(crf_model, page):
    port, external_urls = find_free_port(), []
    url = f"http://127.0.0.1:{port}"

    def reject_external_requests(route):
        if route.request.url.startswith(url):
            route.continue_()
        else:
            external_urls.append(route.request.url)
            route.abort()

    command, environment = build_command("demo", crf_model, "--port", port), os.environ | {"PYTHONUNBUFFERED": "1"}
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as server:
        try:
            assert any(url in line for line in server.stdout)
            page.route("**/*", reject_external_requests)
            page.goto(url)
            html = "<script>document.title='run'</script> <b>so</b>"
            page.locator("#tweet textarea").fill(f"😷 my asthma {html} ibuprofen")
            page.get_by_role("button", name="Find mentions").click()
            output = page.locator("#mentions")
            output.get_by_text("ibuprofen").wait_for()
            highlights = [" ".join(text.split()).lower() for text in output.locator(".highlighted").all_inner_texts()]
            assert highlights == ["asthma disease", "ibuprofen drug"]
            assert html in output.inner_text()
            assert (page.title(), external_urls) == ("healthner", [])
        finally:
            server.kill()


def test_gradio_space_includes_the_package(crf_model):
    assert capture_invalid_option("demo", crf_model, "--space", "space", "--space_sdk", "gradio") == "model"
    run_cli("demo", "me/tagger", "--space", "space", "--space_sdk", "gradio")
    import_line, *_, call_line = Path("space/app.py").read_text().splitlines()
    assert call_line == "serve_demo('me/tagger')"
    module_path = run_python(f"{import_line}; print(serve_demo.__code__.co_filename)", cwd="space")
    assert Path(module_path.strip()).is_relative_to(Path("space").absolute())
