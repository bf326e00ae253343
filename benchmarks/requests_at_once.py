"""Requests to a loopback server with a latency of 0.5 s: the default concurrency against sequential requests."""

import argparse
import sys
import tempfile
import time
from pathlib import Path

from healthner.augmentation.llm.cache import ReplyCache
from healthner.augmentation.llm.client import ClientOptions, OpenAiClient, Request

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from servers.llm import make_completion
from servers.loopback import serve_loopback


def handle_request(*request):
    time.sleep(0.5)
    return make_completion("a reply")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--requests", type=int, default=1000)
    args = parser.parse_args()

    requests = [Request([{"role": "user", "content": "a prompt"}], 10, index) for index in range(args.requests)]
    with serve_loopback(handle_request) as url:
        for concurrency in (ClientOptions.concurrency, 1):
            with tempfile.TemporaryDirectory() as directory:
                options = ClientOptions(llm="any", base_url=url, concurrency=concurrency)
                client = OpenAiClient(options, ReplyCache(Path(directory, "cache")))
                start = time.perf_counter()
                reply_count = sum(map(bool, client.send_requests(requests, "requests")))
                print(f"concurrency {concurrency}: {reply_count} replies in {time.perf_counter() - start:.1f} s")


if __name__ == "__main__":
    main()
