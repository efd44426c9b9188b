"""The pretrained embedders that teacher.py and retrieval.py compare with, and their options."""

import argparse
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

# Search this directory last: its kernels.py would shadow the package that transformers imports.
sys.path.append(sys.path.pop(0))

TEACHER = "sentence-transformers/all-MiniLM-L6-v2"

type Embedder = Callable[[Sequence[str]], np.ndarray]


def add_peer_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--no-transformer", action="store_true", help="leave out MiniLM's rows")
    parser.add_argument(
        "--model2vec",
        type=Path,
        metavar="DIRECTORY",
        help=f"made by model2vec.distill.distill({TEACHER!r}).save_pretrained(DIRECTORY)",
    )


def load_peers(options: argparse.Namespace) -> dict[str, Embedder]:
    """Return the peers that the options of `add_peer_options` select, by name."""
    peers: dict[str, Embedder] = {}
    if not options.no_transformer:
        from sentence_transformers import SentenceTransformer

        transformer = SentenceTransformer(TEACHER, device="cpu")
        peers["MiniLM"] = lambda texts: transformer.encode(list(texts), batch_size=128)
    if options.model2vec:
        from model2vec import StaticModel

        static_model = StaticModel.from_pretrained(options.model2vec)
        peers["model2vec"] = lambda texts: static_model.encode(list(texts)).astype(np.float32)
    return peers
