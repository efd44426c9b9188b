"""How long the explorer's views take to answer, through HTTP on the loopback interface."""

import argparse
import threading
from http.client import HTTPConnection
from urllib.parse import urlencode

import numpy as np
from common import time_call

import synwalk
from synwalk.explorer.app import open_server


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("--work")
    options = parser.parse_args()
    start_seconds, server = time_call(open_server, options.model, options.work, 0)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    model, rng = synwalk.load(options.model), np.random.default_rng(0)
    words = rng.choice(model.words[:20_000], (60, 3)).tolist()
    phrases = [*model.phrase_list()[0][:10], *rng.choice(model.phrase_list()[0], 50)]

    def fetch_page(url: str, query: dict[str, str]) -> None:
        connection = HTTPConnection("127.0.0.1", server.port)
        connection.request("GET", f"{url}?{urlencode(query)}")
        response = connection.getresponse()
        assert response.status == 200, response.read()
        response.read()

    print(f"Starting: {start_seconds:.1f} s")
    for name, (url, queries) in {
        "a word": ("/", [{"q": a} for a, _, _ in words]),
        "a phrase": ("/", [{"q": text} for text in phrases]),
        "an analogy": ("/analogy", [dict(zip("abc", triple, strict=True)) for triple in words]),
        "terms": ("/phrases", [{}, {"by": "idiom"}] * 10 + [{"word": a} for a, _, _ in words]),
    }.items():
        milliseconds = [1000 * time_call(fetch_page, url, query)[0] for query in queries]
        median, upper = np.percentile(milliseconds, [50, 95])
        print(f"{name}: median {median:.0f} ms, 95th percentile {upper:.0f} ms")


if __name__ == "__main__":
    main()
