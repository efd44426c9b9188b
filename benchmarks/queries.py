"""Query latency against gensim, on the same vectors and the same queries.

gensim runs in its own interpreter, on this same file. Single queries are timed one by one, on
distinct inputs, and the median is reported. The two libraries take turns, and each figure is the
best of three rounds.
"""

import argparse
import json
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

QUERY_COUNT = 300
BATCH_QUERY_COUNT = 1000
ROUND_COUNT = 3


def measure_median(function: Callable[[Any], Any], inputs: Sequence[Any]) -> float:
    """Return the median seconds of one call."""
    durations = []
    for value in inputs:
        start = time.perf_counter()
        function(value)
        durations.append(time.perf_counter() - start)
    return statistics.median(durations)


def measure_gensim(directory: Path) -> dict[str, Any]:
    """Time gensim on the files that `write_inputs` wrote."""
    from gensim.models import KeyedVectors

    queries, path = json.loads((directory / "queries.json").read_text()), directory / "vectors.kv"
    if not path.exists():
        vectors = np.load(directory / "vectors.npy")
        keyed_vectors = KeyedVectors(vectors.shape[1])
        keyed_vectors.add_vectors(queries["vocabulary"], vectors)
        keyed_vectors.save(str(path))
    keyed_vectors, words = KeyedVectors.load(str(path)), queries["words"]

    def embed_phrase(phrase: str) -> Any:
        return keyed_vectors.get_mean_vector(phrase.split())

    def load_and_query(word: str) -> Any:
        return KeyedVectors.load(str(path)).most_similar(word)

    similar_seconds = measure_median(keyed_vectors.most_similar, words)
    load_seconds = measure_median(load_and_query, words[:5])
    return {
        "embed, a stored term": measure_median(embed_phrase, queries["stored"]),
        "embed, an unseen pair": measure_median(embed_phrase, queries["unseen"]),
        "similar, among words": similar_seconds,
        "similar, among words and terms": similar_seconds,
        "similar, per query of a batch, among words": similar_seconds,
        "load and one query, among words": load_seconds,
        "load and one query, among words and terms": load_seconds,
        "answers": [[text for text, _ in keyed_vectors.most_similar(word)] for word in words],
    }


def measure_synwalk(model: Any, queries: dict[str, list[str]]) -> dict[str, Any]:
    import synwalk

    def search_words(texts: Any) -> Any:
        return model.similar(texts, answers="words")

    words, batch = queries["words"], queries["batch"]
    return {
        "embed, a stored term": measure_median(model.embed, queries["stored"]),
        "embed, an unseen pair": measure_median(model.embed, queries["unseen"]),
        "similar, among words": measure_median(search_words, words),
        "similar, among words and terms": measure_median(model.similar, words),
        "similar, per query of a batch, among words": measure_median(search_words, [batch])
        / len(batch),
        "load and one query, among words": measure_median(
            lambda word: synwalk.load(model.path).similar(word, answers="words"), words[:5]
        ),
        "load and one query, among words and terms": measure_median(
            lambda word: synwalk.load(model.path).similar(word), words[:3]
        ),
        "answers": [[answer.text for answer in search_words(word)] for word in words],
    }


def write_inputs(model: Any, directory: Path) -> dict[str, list[str]]:
    """Draw the queries and save them with the vectors. Each unseen pair needs a tensor."""
    rng = np.random.default_rng(0)

    def draw_texts(texts: Sequence[str], count: int) -> list[str]:
        return [texts[index] for index in rng.choice(len(texts), count, replace=False)]

    terms = model.phrase_list()[0]
    firsts, seconds = (draw_texts(terms, 4 * QUERY_COUNT) for _ in range(2))
    pairs = [f"{a.split()[0]} {b.split()[-1]}" for a, b in zip(firsts, seconds, strict=True)]
    unseen = [pair for pair in pairs if model.explain(pair)[0].source == "tensor"]
    queries = {
        "vocabulary": list(model.words),
        "words": draw_texts(model.words, QUERY_COUNT),
        "batch": draw_texts(model.words, BATCH_QUERY_COUNT),
        "stored": draw_texts(terms, QUERY_COUNT),
        "unseen": unseen[:QUERY_COUNT],
    }
    (directory / "queries.json").write_text(json.dumps(queries))
    np.save(directory / "vectors.npy", model.vectors)
    return queries


def compare_libraries(model_path: Path, gensim_python: Path) -> None:
    import synwalk

    model = synwalk.load(model_path)
    print(f"{model}, {len(model.select_term_ids()):,} terms as answers")
    synwalk_rounds, peer_rounds = [], []
    with tempfile.TemporaryDirectory() as directory:
        queries = write_inputs(model, Path(directory))
        for _ in range(ROUND_COUNT):
            synwalk_rounds.append(measure_synwalk(model, queries))
            output = subprocess.check_output([gensim_python, __file__, directory])
            peer_rounds.append(json.loads(output))
    for name in synwalk_rounds[0]:
        if name != "answers":
            synwalk_ms = 1e3 * min(row[name] for row in synwalk_rounds)
            peer_ms = 1e3 * min(row[name] for row in peer_rounds)
            ratio = peer_ms / synwalk_ms
            print(f"{name}: {synwalk_ms:.4f} ms, gensim {peer_ms:.4f} ms, ratio {ratio:.2f}")
    answer_pairs = zip(synwalk_rounds[-1]["answers"], peer_rounds[-1]["answers"], strict=True)
    agreement = statistics.mean(actual == expected for actual, expected in answer_pairs)
    print(f"The same ten words, in the same order: {agreement:.1%}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path, help="a model directory")
    parser.add_argument("--gensim-python", type=Path, help="an interpreter that has gensim")
    arguments = parser.parse_args()
    if arguments.gensim_python:
        compare_libraries(arguments.model, arguments.gensim_python)
    elif (arguments.model / "queries.json").exists():
        print(json.dumps(measure_gensim(arguments.model)))
    else:
        parser.error("--gensim-python is required")


if __name__ == "__main__":
    main()
