"""URLs and standard input."""

import gzip
import io
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from urllib.parse import unquote

import numpy as np
import pytest
from corpus.readers.writers import EXPECTED, format_csv, format_jsonl, make_rows
from support import TOPIC_OF, list_documents, make_planted_texts, read_shards

import synwalk

JSONL = format_jsonl(make_rows()).encode()
VECTORS = "".join(f"{word} {index + 1} 1\n" for index, word in enumerate(TOPIC_OF)).encode()
RESPONSES = {
    "/a.jsonl.gz": (gzip.compress(JSONL), {}),
    "/données brutes.jsonl": (JSONL, {}),
    "/export": (format_csv(make_rows()).encode(), {}),
    "/one-column": (
        format_csv([{"text": row["text"]} for row in make_rows()]).encode(),
        {"Content-Type": "text/csv"},
    ),
    "/encoded.jsonl": (gzip.compress(JSONL), {"Content-Encoding": "gzip"}),
    "/encoded.jsonl.gz": (gzip.compress(JSONL), {"Content-Encoding": "gzip"}),
    "/page": (b"Sign in", {"Content-Type": "text/html; charset=utf-8"}),
    "/short": (JSONL, {"Content-Length": str(len(JSONL) + 5)}),
    "/bad.jsonl": (b"x", {}),
    "/v.txt": (VECTORS, {}),
}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        path = unquote(self.path.partition("?")[0])
        body, headers = RESPONSES.get(path, (b"", {}))
        has_user_agent = self.headers["User-Agent"] == f"synwalk/{synwalk.__version__}"
        self.send_response(200 if body and has_user_agent else 404)
        for name, value in ({"Content-Length": len(body)} | headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def base_url(monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.mark.parametrize("path", list(RESPONSES)[:6])
def test_urls(base_url, path):
    for url in (f"{base_url}{path}?key=1", Path(base_url + path)):
        assert list_documents(read_shards(url)) == EXPECTED


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("missing", "HTTP 404"),
        ("page", "a web page"),
        ("short", "before the end"),
        ("bad.jsonl", "line 1"),
    ],
)
def test_errors_name_the_url_without_secrets(base_url, name, message):
    url = base_url.replace("//", "//user:secret@") + f"/{name}?key=secret"
    with pytest.raises(synwalk.InputError, match=f"^{base_url}/{name}.*{message}") as caught:
        read_shards(url)
    assert "secret" not in str(caught.value)


def test_pretrained_vectors_from_a_url(base_url, tmp_path):
    texts = make_planted_texts(20)
    model = synwalk.train(texts, tmp_path / "m", vectors=f"{base_url}/v.txt", parser="none")
    np.testing.assert_array_equal(model.embed("salty"), [1, 1])


@pytest.mark.parametrize("content", [JSONL, gzip.compress(JSONL), format_csv(make_rows()).encode()])
def test_the_format_of_standard_input_is_detected(monkeypatch, content):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))
    assert list_documents(read_shards("-")) == EXPECTED


def test_errors_name_standard_input(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"{")))
    with pytest.raises(synwalk.InputError, match=r"^standard input, line 1"):
        read_shards("-", format="jsonl")
