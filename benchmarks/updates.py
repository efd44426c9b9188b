"""Training with `base_model`: how far stored vectors move, and what it does to the scores.

By default the base model has the first shards, and the update adds 10% more text. With --adapt,
an existing model is adapted to another corpus instead.
"""

import lzma
import tempfile
from pathlib import Path

import numpy as np
from common import create_parser, list_wiki_shards

import synwalk
from synwalk.utils.linalg import compute_row_dots, normalize_rows

MIN_COUNT = 50
RATING_SETS = (
    "words/google-analogies",
    "words/wordsim353.tab",
    "words/SimLex-999.txt",
    "phrases/mitchell-lapata-2010.txt",
    "phrases/BiRD.txt",
)


def read_articles(file: Path) -> list[str]:
    with lzma.open(file, "rt", encoding="utf-8") as text:
        return text.read().split("\n\n")


def print_cosines(base: synwalk.Model, models: dict[str, synwalk.Model], data: Path) -> None:
    """Print the mean cosine between the base model's vectors and those of each of `models`."""
    rng = np.random.default_rng(0)
    frequent_words = [base.words[word_id] for word_id in np.flatnonzero(base.counts >= MIN_COUNT)]
    sentence_rows = (data / "sentences/stsb-dev.tsv").read_text(encoding="utf-8").splitlines()
    text_lists = {
        f"words seen {MIN_COUNT} times": frequent_words,
        "terms": base.phrase_list()[0][:20_000],
        "random word pairs": list(map(" ".join, rng.choice(frequent_words, (2000, 2)))),
        "sentences": [row.split("\t")[5] for row in sentence_rows],
    }
    for label, texts in text_lists.items():
        base_vectors = normalize_rows(base.embed(texts, unknown="zero"))
        for name, model in models.items():
            vectors = normalize_rows(model.embed(texts, unknown="zero"))
            print(
                f"{label}, {name}: mean cosine {compute_row_dots(base_vectors, vectors).mean():.3f}"
            )


def print_scores(models: dict[str, synwalk.Model], data: Path) -> None:
    for name, model in models.items():
        rows = synwalk.evaluate(model, *(data / path for path in RATING_SETS))
        rows = [row for row in rows if not (data / RATING_SETS[0] / row.dataset).is_file()]
        print(f"{name}:", ", ".join(f"{r.dataset} {r.score:.3f} ({r.coverage:.0%})" for r in rows))


def main() -> None:
    parser = create_parser(__doc__)
    parser.add_argument("--shards", type=int, default=1)
    parser.add_argument("--adapt", type=Path, nargs=2, metavar=("MODEL", "CORPUS"))
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        if options.adapt:
            base, corpus = synwalk.load(options.adapt[0]), options.adapt[1]
        else:
            *files, next_file = list_wiki_shards(options.data, options.shards + 1)
            corpus = [article for file in files for article in read_articles(file)]
            base = synwalk.train(corpus, Path(name, "base"))
            corpus += read_articles(next_file)[: len(corpus) // 10]
        fresh_dim = None if options.adapt else base.dim
        fresh = synwalk.train(corpus, Path(name, "fresh"), dim=fresh_dim)
        updated = synwalk.train(corpus, Path(name, "updated"), base_model=base.path)
        models = {"fresh": fresh, "updated": updated}
        comparable = {name: model for name, model in models.items() if model.dim == base.dim}
        print_cosines(base, comparable, options.data)
        print_scores({"base": base, **models}, options.data)


if __name__ == "__main__":
    main()
