"""Quality against speed, beside gensim, fastText, model2vec and MiniLM: a table and a chart.

synwalk, gensim's skip-gram and gensim's fastText train on the same Wikipedia shards, with d = 300
and a minimum count of 5. synwalk starts from raw text, and the other two from tokenized text.
"""

import json
import tempfile
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from common import (
    SYNWALK,
    create_parser,
    list_wiki_shards,
    prepare_corpus,
    run_process,
    write_peer_corpus,
)
from embedders import TEACHER, Embedder, add_peer_options, load_peers
from matplotlib.figure import Figure
from peers import measure_embedding
from teacher import correlate_cosines, print_row, read_rating_sets

import synwalk
from synwalk.config import TrainingConfig
from synwalk.evaluation.datasets.records import Ratings
from synwalk.pipeline.cache import StageCache
from synwalk.runtime.executor import count_available_cores
from synwalk.runtime.runtime import open_runtime

DIM, MIN_COUNT = 300, 5
PANELS = {"BiRD": "Phrases (BiRD, Pearson)", "STS": "Sentences (STS, Spearman)"}
LABELS_BELOW = ("fastText",)  # its points lie just under others
OWN_COLOUR, PEER_COLOUR = "#2a6f97", "#777777"


class Result(NamedTuple):
    """One system's training time, if it was trained, and its score and rate on each rating set."""

    training_seconds: float | None
    scores: dict[str, float]
    texts_per_second: dict[str, float]


def list_texts(ratings: Ratings) -> list[str]:
    """Return the distinct texts, in the order in which `correlate_cosines` embeds them."""
    return sorted({text for row in ratings.rows for text in row[:2]})


def measure_embedder(
    embed: Embedder, rating_sets: dict[str, Ratings], training_seconds: float | None = None
) -> Result:
    result = Result(training_seconds, {}, {})
    for name, ratings in rating_sets.items():
        vectors, result.texts_per_second[name] = measure_embedding(embed, list_texts(ratings))
        result.scores[name] = correlate_cosines(name, ratings, lambda _, rows=vectors: rows)
    return result


def measure_synwalk(
    files: list[Path], rating_sets: dict[str, Ratings], directory: Path, *options: str
) -> Result:
    path = Path(tempfile.mkdtemp(dir=directory), "model")
    sizes = "--dim", DIM, "--min-count", MIN_COUNT
    seconds = run_process([*SYNWALK, "train", *files, "-o", path, *sizes, *options]).seconds
    embed = partial(synwalk.load(path).embed, unknown="infer", allow_empty=True)
    return measure_embedder(embed, rating_sets, seconds)


def measure_gensim(
    model_name: str, python: Path, rating_sets: dict[str, Ratings], directory: Path
) -> Result:
    texts = {name: list_texts(ratings) for name, ratings in rating_sets.items()}
    (directory / "texts.json").write_text(json.dumps(texts))
    script, sizes = Path(__file__).with_name("peers.py"), (DIM, MIN_COUNT, count_available_cores())
    run_process([python, script, "embed", model_name, directory, *sizes])
    with np.load(directory / "embeddings.npz") as arrays:
        scores = {
            name: correlate_cosines(name, ratings, lambda _, rows=arrays[name]: rows)
            for name, ratings in rating_sets.items()
        }
        rates = {name: float(arrays[f"{name} rate"]) for name in rating_sets}
        return Result(float(arrays["training seconds"]), scores, rates)


def draw_chart(results: dict[str, Result], path: Path) -> None:
    figure = Figure((11, 3.6), layout="constrained")
    training_axes, *embedding_axes = figure.subplots(1, 1 + len(PANELS))
    training_axes.set(title=PANELS["BiRD"], xlabel="training time, seconds")
    for axes, title in zip(embedding_axes, PANELS.values(), strict=True):
        axes.set(title=title, xlabel="texts embedded per second", xscale="log")
    for label, result in results.items():
        colour = OWN_COLOUR if label.startswith("synwalk") else PEER_COLOUR
        points = [
            (axes, result.texts_per_second[name], result.scores[name])
            for axes, name in zip(embedding_axes, PANELS, strict=True)
        ]
        if result.training_seconds:
            points.append((training_axes, result.training_seconds, result.scores["BiRD"]))
        for axes, x, y in points:
            axes.scatter(x, y, color=colour)
            offset = 0, -14 if label in LABELS_BELOW else 6
            axes.annotate(
                label, (x, y), offset, textcoords="offset points", ha="center", color=colour
            )
    for axes in figure.axes:
        axes.margins(0.2, 0.12)
        axes.spines[["top", "right"]].set_visible(False)
    training_axes.set_xlim(left=0)
    figure.savefig(path, dpi=100)


def main() -> None:
    parser = create_parser(__doc__)
    parser.add_argument("chart", type=Path, help="the image to write")
    parser.add_argument("--gensim-python", type=Path, required=True, help="it has gensim")
    parser.add_argument("--shards", type=int, default=2)
    add_peer_options(parser)
    options = parser.parse_args()
    files = list_wiki_shards(options.data, options.shards)
    rating_sets = {name: read_rating_sets(options.data)[name] for name in PANELS}
    with tempfile.TemporaryDirectory() as directory_name:
        directory = Path(directory_name)
        with open_runtime() as runtime:
            cache = StageCache(directory / "work", runtime, None)
            shards, vocabulary = prepare_corpus(files, TrainingConfig(min_count=1), cache)
            write_peer_corpus([shard.value for shard in shards], vocabulary, runtime, directory)
        results = {
            "synwalk": measure_synwalk(files, rating_sets, directory),
            "synwalk, teacher": measure_synwalk(
                files, rating_sets, directory, "--teacher", TEACHER
            ),
            "gensim": measure_gensim("Word2Vec", options.gensim_python, rating_sets, directory),
            "fastText": measure_gensim("FastText", options.gensim_python, rating_sets, directory),
        }
    for label, embed in load_peers(options).items():
        results[label] = measure_embedder(embed, rating_sets)
    for label, result in results.items():
        training = f"{result.training_seconds:.0f} s" if result.training_seconds else ""
        rates = [f"{rate:,.0f}" for rate in result.texts_per_second.values()]
        print_row(label, [training, *result.scores.values(), *rates])
    draw_chart(results, options.chart)


if __name__ == "__main__":
    main()
