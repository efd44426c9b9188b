"""Vectors for rare and misspelled words, against gensim's fastText with subwords.

With --model, scores that model alone. Otherwise trains both systems on the same Wikipedia shards,
tokens, vocabulary and dimension. The file also runs in gensim's interpreter, without synwalk.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np


def read_test_sets(data: Path) -> tuple[list[list[str]], list[list[str]]]:
    """Return Rare Words' rows (word, word, rating) and the misspellings (wrong, correct)."""
    ratings = (data / "words/rare-words.tsv").read_text("utf-8").lower().splitlines()
    misspellings = (data / "words/misspellings.txt").read_text("utf-8").lower().splitlines()
    return [line.split("\t") for line in ratings], [line.split("->") for line in misspellings]


def list_test_words(data: Path) -> list[str]:
    ratings, misspellings = read_test_sets(data)
    return sorted({word for row in ratings + misspellings for word in row[:2]})


def format_scores(data: Path, words: list[str], vectors: np.ndarray, tests: np.ndarray) -> str:
    """Score the vectors `tests` of `list_test_words`, given a vocabulary and its `vectors`."""
    from scipy.stats import spearmanr

    def normalize_rows(rows: np.ndarray) -> np.ndarray:
        return rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-30)

    ratings, misspellings = read_test_sets(data)
    vector_by_word = dict(zip(list_test_words(data), normalize_rows(tests), strict=True))
    cosines = [vector_by_word[first] @ vector_by_word[second] for first, second, _ in ratings]
    correlation = spearmanr(cosines, [float(row[2]) for row in ratings]).statistic

    vocabulary, unit_vectors = set(words), normalize_rows(vectors)
    items = [row for row in misspellings if row[0] not in vocabulary and row[1] in vocabulary]
    correct_count = 0
    for start in range(0, len(items), 256):
        batch = items[start : start + 256]
        queries = np.stack([vector_by_word[misspelling] for misspelling, _ in batch])
        nearest_ids = (queries @ unit_vectors.T).argmax(1)
        nearest = zip(batch, nearest_ids, strict=True)
        correct_count += sum(words[word_id] == row[1] for row, word_id in nearest)
    return (
        f"Rare Words, all items {correlation:.3f}; misspellings {correct_count / len(items):.1%} "
        f"of {len(items):,} ({correct_count / len(misspellings):.1%} of all {len(misspellings):,})"
    )


def report_model(data: Path, model_path: Path) -> None:
    import synwalk
    from synwalk.subwords.inference import VectorInferrer

    model, test_words = synwalk.load(model_path), list_test_words(data)
    tests = model.embed(test_words, unknown="infer", allow_empty=True)
    print(f"synwalk: {format_scores(data, list(model.words), model.vectors, tests)}")
    unknown_words = sorted(set(test_words) - set(model.words))
    start_time = time.perf_counter()
    VectorInferrer(model.data, model.words).infer_vectors(unknown_words)
    rate = len(unknown_words) / (time.perf_counter() - start_time)
    size = sum(path.stat().st_size for path in model_path.glob("subwords_*"))
    print(f"  {rate:,.0f} unknown words a second; subword arrays {size / 1e6:.1f} MB", flush=True)


def compare_systems(data: Path, shard_count: int, gensim_python: Path, directory: Path) -> None:
    from common import list_wiki_shards

    import synwalk
    from synwalk.pipeline.corpus_cache import CorpusCache

    start_time = time.perf_counter()
    model = synwalk.train(list_wiki_shards(data, shard_count), directory / "model", parser="none")
    print(f"synwalk trained in {time.perf_counter() - start_time:.1f} s")
    report_model(data, directory / "model")

    normalizer = model.encoder.vocabulary.normalizer
    with (directory / "text.txt").open("w", encoding="utf-8") as file:
        for shard in CorpusCache(model.path, model.metadata, None).shards:
            words = np.array(normalizer.normalize_tokens(shard.unpack_types()), object)
            for document in np.split(words[shard.tokens], shard.documents[1:-1]):
                print(" ".join(filter(None, document)), file=file)
    settings = {"vector_size": model.dim, "min_count": model.metadata.min_count}
    (directory / "settings.json").write_text(json.dumps(settings))
    subprocess.run([gensim_python, __file__, data, "--fasttext", directory], check=True)


def report_fasttext(data: Path, directory: Path) -> None:
    """Train skip-gram with fastText's defaults: 5 epochs, n-grams of 3 to 6, 2M buckets."""
    import os

    from gensim.models import FastText
    from peers import FASTTEXT_DEFAULTS

    settings = json.loads((directory / "settings.json").read_text())
    settings |= {"sg": 1, "workers": os.cpu_count(), **FASTTEXT_DEFAULTS}
    start_time = time.perf_counter()
    vectors = FastText(corpus_file=str(directory / "text.txt"), **settings).wv
    print(f"fastText trained in {time.perf_counter() - start_time:.1f} s")
    tests = vectors[list_test_words(data)]
    print(f"fastText: {format_scores(data, vectors.index_to_key, vectors.vectors, tests)}")
    print(f"  subword arrays {vectors.vectors_ngrams.nbytes / 1e6:.1f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the data directory of docs/benchmarks.md")
    parser.add_argument("--model", type=Path, help="a trained model to score")
    parser.add_argument("--shards", type=int, default=1)
    parser.add_argument("--gensim-python", type=Path, help="an interpreter that has gensim")
    parser.add_argument("--fasttext", type=Path, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.fasttext:
        report_fasttext(options.data, options.fasttext)
    elif options.model:
        report_model(options.data, options.model)
    elif options.gensim_python:
        with tempfile.TemporaryDirectory() as directory:
            compare_systems(options.data, options.shards, options.gensim_python, Path(directory))
    else:
        sys.exit("Pass --model or --gensim-python.")


if __name__ == "__main__":
    main()
