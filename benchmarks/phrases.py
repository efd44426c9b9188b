"""The default model against gensim's summed vectors and MiniLM: time, ratings and bulk embedding.

Needs sentence-transformers. gensim gets the corpus already tokenized, and uses its defaults.
"""

import tempfile
from collections.abc import Mapping
from functools import partial
from pathlib import Path

import numpy as np
from common import (
    SYNWALK,
    create_parser,
    format_word_scores,
    prepare_corpus,
    print_ratio,
    run_process,
    time_call,
    write_peer_corpus,
)
from embedders import TEACHER, Embedder

import synwalk
from synwalk.config import TrainingConfig
from synwalk.evaluation.datasets import read_dataset
from synwalk.evaluation.similarity import select_covered_ratings
from synwalk.evaluation.statistics import estimate_correlation
from synwalk.pipeline.cache import StageCache
from synwalk.runtime.executor import count_available_cores
from synwalk.runtime.runtime import open_runtime
from synwalk.utils.linalg import compute_row_dots, normalize_rows

MIN_COUNT, DIM = 50, 300
BULK_TEXT_COUNT = 100_000
RATING_FILES = ("mitchell-lapata-2010.txt", "BiRD.txt", "GS2011data.txt")


def train_models(data_directory: Path, output_directory: Path, gensim_python: Path) -> None:
    """Train synwalk and gensim on Wikipedia, and compare their times."""
    corpus, model_directory = data_directory / "wiki", output_directory / "model"
    with tempfile.TemporaryDirectory() as name:
        scratch_directory = Path(name)
        work_directory = scratch_directory / "work"
        options = ("--min-count", MIN_COUNT, "--dim", DIM, "--work", work_directory)
        training = run_process([*SYNWALK, "train", corpus, "-o", model_directory, *options])
        model_bytes = sum(path.stat().st_size for path in model_directory.iterdir())
        print(training.output, end="")
        print(f"Peak {training.peak_bytes / 1e9:.2f} GB, model {model_bytes / 1e6:.0f} MB")
        with open_runtime() as runtime:
            cache = StageCache(work_directory, runtime, None)
            results, vocabulary = prepare_corpus([corpus], TrainingConfig(min_count=1), cache)
            shards = [result.value for result in results]
            write_peer_corpus(shards, vocabulary, runtime, scratch_directory)
        script = Path(__file__).with_name("peers.py")
        paths = (scratch_directory / "text.txt", output_directory / "gensim.bin")
        sizes = (DIM, MIN_COUNT, count_available_cores())
        peer_training = run_process([gensim_python, script, "skipgram", *paths, *sizes])
    print_ratio("Training", training.seconds, "gensim's words alone", peer_training.seconds)


def report_ratings(
    data_directory: Path, model: synwalk.Model, peers: Mapping[str, Embedder]
) -> None:
    """Score every system on the items that synwalk covers."""
    for file_name in RATING_FILES:
        for ratings in read_dataset(data_directory / "phrases" / file_name, "utf-8"):
            rows, measure = select_covered_ratings(model, ratings).rows, ratings.measures[-1]
            methods = {
                "posterior": partial(model.embed, relation=ratings.relation),
                "additive": partial(model.embed, method="additive"),
            }
            for system, embed_texts in {**methods, **peers}.items():
                first_vectors = normalize_rows(embed_texts([row.first for row in rows]))
                second_vectors = normalize_rows(embed_texts([row.second for row in rows]))
                value, low, high = estimate_correlation(
                    measure,
                    compute_row_dots(first_vectors, second_vectors),
                    [row.rating for row in rows],
                    [(row.first, row.second) for row in rows],
                )
                label = f"{file_name} {ratings.relation or ''} {system}"
                print(f"{label} {value:.3f} ({low:.3f} to {high:.3f})")
    print(*synwalk.evaluate(model, data_directory / "phrases/reddy-2011.txt"), flush=True)


def report_bulk_embedding(model_directory: Path, embed_with_peer: Embedder) -> None:
    """Time stored two-word terms, and new pairs of the same words."""
    terms = synwalk.load(model_directory).phrases(None, length=2)
    rng = np.random.default_rng(0)
    stored = rng.choice([term.text for term in terms], BULK_TEXT_COUNT, replace=False).tolist()
    recombined = [
        f"{first.split()[0]} {second.split()[-1]}"
        for first, second in zip(stored, reversed(stored), strict=True)
    ]
    for name, texts in {"stored terms": stored, "recombined pairs": recombined}.items():
        seconds, _ = time_call(synwalk.load(model_directory).embed, texts)
        peer_seconds, _ = time_call(embed_with_peer, texts)
        print_ratio(f"Embedding {len(texts):,} {name}", seconds, "MiniLM", peer_seconds)


def main() -> None:
    parser = create_parser(__doc__)
    parser.add_argument("--out", type=Path, required=True, help="models found here are reused")
    parser.add_argument("--gensim-python", type=Path, help="an interpreter that has gensim")
    options = parser.parse_args()
    model_directory, peer_path = options.out / "model", options.out / "gensim.bin"
    if not peer_path.exists():
        train_models(options.data, options.out, options.gensim_python)
    from sentence_transformers import SentenceTransformer

    for path in (model_directory, peer_path):
        print(path.name, format_word_scores(path, options.data))
    minilm = SentenceTransformer(TEACHER, device="cpu")
    peers = {"gensim": synwalk.load(peer_path).embed, "MiniLM": minilm.encode}
    report_ratings(options.data, synwalk.load(model_directory), peers)
    report_bulk_embedding(model_directory, partial(minilm.encode, batch_size=512))


if __name__ == "__main__":
    main()
