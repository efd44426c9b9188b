"""The synonym candidates and the default export.

wordnet MODEL WORDNET      the share of the best word pairs that share a WordNet synset; the time
usability MODEL            the share of 100 random default rules that synonym_labels.tsv accepts
expansion MODEL DIRECTORY  BM25's nDCG@10 on a BEIR collection, without and with the default rules

For `expansion`, the model is trained on the collection's documents alone. The labels are
model-labelled, for NLTK's Reuters articles: synwalk train training test -o MODEL --encoding latin-1
"""

import argparse
import csv
import json
import lzma
import os
import random
import subprocess
import tempfile
import time
import zlib
from collections import Counter, defaultdict
from itertools import chain
from pathlib import Path

import bm25s
import numpy as np
import Stemmer

import synwalk

LABELS = Path(__file__).with_name("synonym_labels.tsv")
SAMPLE_SIZE = 100
PREFIX_LENGTH = 4
SUFFIX_RULES = {  # WordNet's rules of detachment, as ending:replacement
    "noun": "s: ses:s xes:x zes:z ches:ch shes:sh men:man ies:y",
    "verb": "s: ies:y es:e es: ed:e ed: ing:e ing:",
    "adj": "er: est: er:e est:e",
    "adv": "",
}


class WordNet:
    """The lemmas and synsets of inflected words, from WordNet's database files."""

    def __init__(self, directory: Path) -> None:
        self.synsets: dict[tuple[str, str], list[str]] = {}
        self.exceptions: dict[tuple[str, str], list[str]] = {}
        for part in SUFFIX_RULES:
            for line in (directory / f"index.{part}").read_text("latin-1").splitlines():
                if not line.startswith(" "):
                    fields = line.split()
                    self.synsets[part, fields[0]] = fields[-int(fields[2]) :]
            for line in (directory / f"{part}.exc").read_text("latin-1").splitlines():
                form, *lemmas = line.split()
                self.exceptions[part, form] = lemmas

    def find_lemmas(self, word: str) -> set[tuple[str, str]]:
        lemmas = set()
        for part, rules in SUFFIX_RULES.items():
            forms = [word, *self.exceptions.get((part, word), [])]
            for ending, replacement in (rule.split(":") for rule in rules.split()):
                if word.endswith(ending):
                    forms.append(word.removesuffix(ending) + replacement)
            lemmas.update((part, form) for form in forms if (part, form) in self.synsets)
        return lemmas

    def judge_pair(self, first: str, second: str) -> bool | None:
        """Return whether the words share a synset; None if one is unknown or they are related."""
        first_lemmas, second_lemmas = self.find_lemmas(first), self.find_lemmas(second)
        is_related = first_lemmas & second_lemmas or first[:PREFIX_LENGTH] == second[:PREFIX_LENGTH]
        if is_related or not first_lemmas or not second_lemmas:
            return None
        first_synsets, second_synsets = (
            {(lemma[0], offset) for lemma in lemmas for offset in self.synsets[lemma]}
            for lemmas in (first_lemmas, second_lemmas)
        )
        return bool(first_synsets & second_synsets)


def list_cosine_pairs(model: synwalk.Model) -> list[tuple[str, str]]:
    """Return the nearest neighbours among the 20,000 most frequent words, by falling cosine."""
    vectors = model.vectors[:20_000] / np.linalg.norm(model.vectors[:20_000], axis=1)[:, None]
    cosines = {}
    for start in range(0, len(vectors), 500):
        block = np.triu(vectors[start : start + 500] @ vectors.T, start + 1)
        for row, columns in enumerate(np.argpartition(block, -10)[:, -10:]):
            cosines.update({(start + row, column): block[row, column] for column in columns})
    ranked = sorted(cosines, key=cosines.get, reverse=True)
    return [(model.words[first], model.words[second]) for first, second in ranked[:30_000]]


def run_wordnet(arguments: argparse.Namespace) -> None:
    start = time.perf_counter()
    model = synwalk.load(arguments.model)
    rows = model.synonyms(None)
    print(f"{len(rows):,} candidates in {time.perf_counter() - start:.1f} s")
    print("confident:", dict(Counter(row.kind for row in rows if row.confident)))
    wordnet = WordNet(arguments.directory)
    pairs = [(row.term, row.synonym) for row in rows if row.kind == "synonym"]
    rankings = {
        "cosine alone": list_cosine_pairs(model),
        "all kinds": [(row.term, row.synonym) for row in rows],
        "synonyms": pairs,
        "synonyms, held-out half": [
            pair for pair in pairs if pair[0] in model and is_held_out_family(model, pair[0])
        ],
    }
    for name, ranking in rankings.items():
        judgements = (wordnet.judge_pair(*pair) for pair in ranking)
        hits = [judgement for judgement in judgements if judgement is not None]
        sizes = (100, 500) if "half" in name else (200, 1000)
        print(f"{name}:", ", ".join(f"top {size} {np.mean(hits[:size]):.3f}" for size in sizes))


def is_held_out_family(model: synwalk.Model, word: str) -> bool:
    """The signals were chosen on the pairs whose more frequent word has an even family id."""
    return model.families[model.word_id(word)] % 2 == 1


def run_usability(arguments: argparse.Namespace) -> None:
    """The weights were chosen on the rules whose term has an even checksum."""
    rows = [row for row in synwalk.load(arguments.model).synonyms(None) if row.confident]
    print(f"{len(rows)} rules:", dict(Counter(row.kind for row in rows)))
    held_out = sorted(row[:2] for row in rows if zlib.crc32(row.term.encode()) % 2)
    sample = random.Random(0).sample(held_out, min(SAMPLE_SIZE, len(held_out)))
    with LABELS.open(encoding="utf-8") as file:
        records = csv.DictReader(file, delimiter="\t")
        labels = {(row["term"], row["synonym"]): row["usable"] == "yes" for row in records}
    for pair in sample:
        if pair not in labels:
            print("unlabelled", *pair, sep="\t")
    print(f"usable: {sum(labels.get(pair, False) for pair in sample)} of {len(sample)}")


def tokenize_texts(texts: list[str]) -> list[list[str]]:
    stemmer = Stemmer.Stemmer("english")
    return bm25s.tokenize(texts, stemmer=stemmer, return_ids=False, show_progress=False)


def search_with_bm25s(documents: list[str], queries: list[str], rules: Path) -> list[list[int]]:
    """Return each query's ten best rows; then again, with its rules' other tokens appended."""
    mappings = []
    for line in rules.read_text("utf-8").splitlines()[1:]:
        sources, _, targets = line.partition(" => ")
        target_tokens = list(chain(*tokenize_texts((targets or sources).split(", "))))
        for source in filter(None, tokenize_texts(sources.split(", "))):
            mappings.append((f" {' '.join(source)} ", target_tokens))
    token_lists = tokenize_texts(queries)
    for tokens in list(token_lists):
        text = f" {' '.join(tokens)} "
        added = chain(*(targets for source, targets in mappings if source in text))
        token_lists.append(tokens + sorted(set(added).difference(tokens)))
    index = bm25s.BM25()
    index.index(tokenize_texts(documents), show_progress=False)
    return index.retrieve(token_lists, k=10, show_progress=False).documents.tolist()


def search_with_lucene(documents: list[str], queries: list[str], rules: Path) -> list[list[int]]:
    """Return the same from Lucene, with a synonym graph filter after the English analyzer."""
    paths = [rules.with_name("documents"), rules.with_name("queries")]
    for path, texts in zip(paths, (documents, queries), strict=True):
        path.write_text("".join(" ".join(text.split()) + "\n" for text in texts), "utf-8")
    jars = (
        Path("/usr/share/java").glob(f"lucene-{name}-8.*.jar")
        for name in ("core", "analyzers-common")
    )
    program = Path(__file__).with_name("SearchWithSynonyms.java")
    command = ["java", "-cp", os.pathsep.join(map(str, chain(*jars))), program, *paths, rules]
    lines = subprocess.check_output(command, text=True).splitlines()
    return [list(map(int, line.split())) for line in lines]


def compute_ndcg(ranked_ids: list[str], gains: dict[str, int]) -> float:
    discounts = 1 / np.log2(np.arange(2, 12))
    ideal = sorted(gains.values(), reverse=True)[:10]
    actual = [gains.get(document_id, 0) for document_id in ranked_ids]
    return float(discounts[: len(actual)] @ actual / (discounts[: len(ideal)] @ ideal))


def run_expansion(arguments: argparse.Namespace) -> None:
    directory = arguments.directory
    with lzma.open(directory / "corpus.jsonl.xz", "rt") as file:
        documents = list(map(json.loads, file))
    gains = defaultdict(dict)
    for line in (directory / "qrels.tsv").read_text().splitlines()[1:]:
        query_id, document_id, gain = line.split("\t")
        if int(gain) > 0:
            gains[query_id][document_id] = int(gain)
    queries = map(json.loads, (directory / "queries.jsonl").read_text().splitlines())
    texts = {query["_id"]: query["text"] for query in queries if query["_id"] in gains}
    document_texts = [f"{document.get('title', '')} {document['text']}" for document in documents]
    with tempfile.TemporaryDirectory() as scratch:
        rules = Path(scratch, "rules")
        print(synwalk.export(arguments.model, rules, "synonyms"), "rules")
        for search in (search_with_lucene, search_with_bm25s):
            results = search(document_texts, list(texts.values()), rules)
            rankings = [[documents[row]["_id"] for row in rows] for rows in results]
            scores = list(map(compute_ndcg, rankings, [gains[key] for key in texts] * 2))
            before, after = np.reshape(scores, (2, -1))
            print(
                f"{search.__name__}: nDCG@10 {before.mean():.4f} -> {after.mean():.4f} (standard "
                f"error of the gain {np.std(after - before) / len(texts) ** 0.5:.4f}; "
                f"{sum(after > before)} better and {sum(after < before)} worse of {len(texts)})"
            )


if __name__ == "__main__":
    tasks = {"wordnet": run_wordnet, "usability": run_usability, "expansion": run_expansion}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("task", choices=tasks)
    parser.add_argument("model", type=Path)
    parser.add_argument("directory", type=Path, nargs="?")
    parsed = parser.parse_args()
    tasks[parsed.task](parsed)
