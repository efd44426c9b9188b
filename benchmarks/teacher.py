"""Rating sets, idioms and embedding speed of saved models, beside MiniLM and model2vec.

Train the models first, with and without `--teacher sentence-transformers/all-MiniLM-L6-v2`.
"""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
from common import create_parser, time_call
from embedders import Embedder, add_peer_options, load_peers
from scipy.stats import pearsonr, spearmanr

import synwalk
from synwalk.evaluation.datasets import read_dataset
from synwalk.evaluation.datasets.records import Ratings
from synwalk.evaluation.options import EmbeddingOptions
from synwalk.evaluation.similarity import select_covered_ratings
from synwalk.utils.linalg import compute_row_dots, normalize_rows

RATING_FILES = {
    "Mitchell & Lapata": "phrases/mitchell-lapata-2010.txt",
    "BiRD": "phrases/BiRD.txt",
    "SimLex": "words/SimLex-999.txt",
    "STS": "sentences/stsb-dev.tsv",
}
IDIOMS = ("red tape", "hot dog", "complex numbers")
TRANSFORMER_SAMPLE_SIZES = {"phrases": 2000, "documents": 100}  # its rate is constant beyond these


def read_rating_sets(data_directory: Path) -> dict[str, Ratings]:
    return {
        ratings.relation or name: ratings
        for name, file_name in RATING_FILES.items()
        for ratings in read_dataset(data_directory / file_name, "utf-8")
    }


def correlate_cosines(name: str, ratings: Ratings, embed: Embedder) -> float:
    """Return Pearson's r for BiRD, as its authors do, and Spearman's rho otherwise."""
    first, second, values = zip(*ratings.rows, strict=True)
    texts, indices = np.unique([first, second], return_inverse=True)
    vectors = normalize_rows(embed(texts.tolist()))
    cosines = compute_row_dots(vectors[indices[0]], vectors[indices[1]])
    return (pearsonr if name == "BiRD" else spearmanr)(cosines, values).statistic


def print_row(label: str, cells: Sequence[object]) -> None:
    texts = [f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in cells]
    print(f"| {label} | {' | '.join(texts)} |", flush=True)


def report_ratings(
    rating_sets: dict[str, Ratings], models: dict[str, synwalk.Model], peers: dict[str, Embedder]
) -> None:
    print_row("model", list(rating_sets))
    for label, embed in peers.items():
        print_row(label, [correlate_cosines(*item, embed) for item in rating_sets.items()])
    for label, model in models.items():
        all_scores, covered_scores = [], []
        for name, ratings in rating_sets.items():
            options = EmbeddingOptions(unknown="infer", relation=ratings.relation)
            embed = partial(options.embed_texts, model)
            all_scores.append(correlate_cosines(name, ratings, embed))
            covered_ratings = select_covered_ratings(model, ratings)
            covered_scores.append(correlate_cosines(name, covered_ratings, embed))
        print_row(f"{label}, all items", all_scores)
        print_row(f"{label}, covered items", covered_scores)
    for label, model in models.items():
        embed = partial(EmbeddingOptions(method="sif", unknown="infer").embed_texts, model)
        print(f"{label}: STS by sif {correlate_cosines('STS', rating_sets['STS'], embed):.3f}")


def report_idioms(models: dict[str, synwalk.Model]) -> None:
    for label, model in models.items():
        for idiom in IDIOMS:
            rows = model.similar(idiom, k=6, unknown="infer")
            print(f"{label}: {idiom}: {', '.join(row.text for row in rows)}")


def report_speed(
    data_directory: Path, phrases: list[str], models: dict[str, synwalk.Model], peers: dict
) -> None:
    """Print texts per second, on distinct texts, after a call that loads everything."""
    collection = read_dataset(data_directory / "retrieval" / "cranfield", "utf-8")
    workloads = {"phrases": phrases, "documents": list(collection.documents.values())}
    embedders = peers | {
        label: partial(model.embed, unknown="infer", allow_empty=True)
        for label, model in models.items()
    }
    for workload, texts in workloads.items():
        rates = {}
        for label, embed in embedders.items():
            sample = texts[: TRANSFORMER_SAMPLE_SIZES[workload]] if label == "MiniLM" else texts
            embed(texts[-20:] if label == "MiniLM" else texts)
            rates[label] = len(sample) / time_call(embed, sample)[0]
        for label, rate in rates.items():
            ratio = f", {rate / rates['MiniLM']:.0f} times MiniLM" if "MiniLM" in rates else ""
            print(f"{workload}: {label} {rate:,.0f} per second{ratio}")


def main() -> None:
    parser = create_parser(__doc__)
    parser.add_argument("models", type=Path, nargs="*", help="saved models")
    parser.add_argument("--speed", action="store_true", help="measure only the embedding speed")
    add_peer_options(parser)
    options = parser.parse_args()
    models = {path.name: synwalk.load(path) for path in options.models}
    rating_sets, peers = read_rating_sets(options.data), load_peers(options)
    if options.speed:
        phrases = {text for pair in rating_sets["BiRD"].rows for text in pair[:2] if " " in text}
        report_speed(options.data, sorted(phrases), models, peers)
    else:
        report_ratings(rating_sets, models, peers)
        report_idioms(models)


if __name__ == "__main__":
    main()
