"""nDCG@10 on Cranfield and NPL, with a model trained on each collection alone; and search latency.

Models are saved in the output directory, so a second run reuses their cached stages.
"""

import warnings
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np
from common import create_parser, list_wiki_shards, time_call
from embedders import TEACHER, Embedder, add_peer_options, load_peers

import synwalk
from synwalk.evaluation.datasets import read_dataset
from synwalk.evaluation.datasets.records import RetrievalCollection
from synwalk.evaluation.retrieval import compute_ndcg
from synwalk.retrieval.ranking import RANKER_NAMES
from synwalk.utils.files import read_lines
from synwalk.utils.linalg import normalize_rows

COLLECTIONS = ("cranfield", "npl")
LATENCY_DOCUMENT_COUNT = 100_000
LATENCY_QUERY_COUNT = 200
QUERY_WORD_COUNT = 8


def score_cosine_ranking(collection: RetrievalCollection, embed: Embedder) -> float:
    document_ids = np.array(list(collection.documents))
    document_vectors = normalize_rows(embed(list(collection.documents.values())))
    cosines = embed([query.text for query in collection.queries]) @ document_vectors.T
    rankings = document_ids[np.argsort(-cosines)[:, :10]].tolist()
    pairs = zip(rankings, collection.queries, strict=True)
    return np.mean([compute_ndcg(ranking, query.gains) for ranking, query in pairs])


def report_quality(path: Path, output_directory: Path, peers: dict[str, Embedder]) -> None:
    collection = read_dataset(path, "utf-8")
    for label, embed in peers.items():
        print(f"{path.name}, {label}: {score_cosine_ranking(collection, embed):.3f}", flush=True)
    texts = list(collection.documents.values())
    for label, teacher in (("no teacher", None), ("teacher", TEACHER)):
        model_path = output_directory / f"{path.name}-{label.replace(' ', '-')}"
        model = synwalk.train(texts, model_path, teacher=teacher)
        for score in synwalk.evaluate(model, path):
            print(f"{score.dataset}, {label}: {score.score:.3f}")
        embed = partial(model.embed, unknown="infer", allow_empty=True)
        cosine_score = score_cosine_ranking(collection, embed)
        print(f"{path.name}: cosine of embed, {label}: {cosine_score:.3f}", flush=True)


def report_latency(data_directory: Path, output_directory: Path) -> None:
    """Search Wikipedia's paragraphs for the first words of other paragraphs."""
    lines = (
        line for path in list_wiki_shards(data_directory) for _, line in read_lines(path, "utf-8")
    )
    paragraphs = (line for line in lines if len(line.split()) >= QUERY_WORD_COUNT)
    documents = list(islice(paragraphs, LATENCY_DOCUMENT_COUNT))
    queries = [
        " ".join(paragraph.split()[:QUERY_WORD_COUNT])
        for paragraph in islice(paragraphs, LATENCY_QUERY_COUNT)
    ]
    model = synwalk.train(documents, output_directory / "paragraphs", epochs=1)
    seconds, _ = time_call(synwalk.Usage(model).search, queries[0])
    print(f"The first search, which builds any missing index: {seconds:.1f} s")
    usage = synwalk.Usage(model)
    seconds, _ = time_call(usage.search, queries[0])
    print(f"The first search of a saved index: {1000 * seconds:.0f} ms")
    for ranker in RANKER_NAMES:
        search = partial(usage.search, ranker=ranker)
        median, high = np.percentile(
            [1000 * time_call(search, query)[0] for query in queries], [50, 99]
        )
        print(f"{ranker}: median {median:.1f} ms, 99th percentile {high:.1f} ms")


def main() -> None:
    parser = create_parser(__doc__)
    parser.add_argument("output", type=Path, help="a directory for the models")
    parser.add_argument("--latency", action="store_true", help="measure only the latency")
    add_peer_options(parser)
    options = parser.parse_args()
    warnings.simplefilter("ignore", synwalk.Notice)
    if options.latency:
        return report_latency(options.data, options.output)
    peers = load_peers(options)
    for name in COLLECTIONS:
        report_quality(options.data / "retrieval" / name, options.output, peers)


if __name__ == "__main__":
    main()
