"""gensim's side of `terms.py`, run by gensim's own interpreter.

    terms_peer.py DIRECTORY [DIM MIN_COUNT]

Runs two passes of `Phrases` over DIRECTORY/sentences.txt, and prints their seconds. With DIM, it
then trains skip-gram on the joined text, and writes to DIRECTORY/vectors.npy one vector for each
line of DIRECTORY/queries.txt: the sum over the line's joined tokens.
"""

import os
import sys
import time
from pathlib import Path

import numpy as np
from gensim.models import Word2Vec
from gensim.models.phrases import ENGLISH_CONNECTOR_WORDS, Phrases


def read_sentences(path: Path) -> list[list[str]]:
    return [line.split() for line in path.read_text(encoding="utf-8").splitlines()]


def main() -> None:
    directory = Path(sys.argv[1])
    sentences = read_sentences(directory / "sentences.txt")
    start = time.perf_counter()
    first_pass = Phrases(sentences, connector_words=ENGLISH_CONNECTOR_WORDS).freeze()
    sentences = list(first_pass[sentences])
    second_pass = Phrases(sentences, connector_words=ENGLISH_CONNECTOR_WORDS).freeze()
    print(time.perf_counter() - start)
    if len(sys.argv) == 2:
        return

    dim, min_count = map(int, sys.argv[2:])
    model = Word2Vec(
        list(second_pass[sentences]),
        vector_size=dim,
        min_count=min_count,
        sg=1,
        workers=os.cpu_count(),
    )
    queries = read_sentences(directory / "queries.txt")
    vectors = np.zeros((len(queries), dim), np.float32)
    for row, query in enumerate(queries):
        for token in second_pass[first_pass[query]]:
            parts = [token] if token in model.wv else token.split("_")
            vectors[row] += sum(model.wv[part] for part in parts if part in model.wv)
    np.save(directory / "vectors.npy", vectors)


if __name__ == "__main__":
    main()
