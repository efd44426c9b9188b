"""Multi-word terms: WordNet synonyms and coverage, completeness, acronyms and mining speed.

wordnet MODEL       synonyms and coverage, for a model whose work directory still exists
completeness MODEL  the top 200 of `phrases` on MODEL, Reuters and German Europarl; gdp and imf
mining              the time to mine terms, against two passes of gensim's Phrases
peer                synonyms, against gensim's Phrases with Word2Vec, on the same shards
"""

import argparse
import csv
import tempfile
import warnings
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from common import list_wiki_shards, print_ratio, run_process, time_call

import synwalk
from synwalk.cooccurrence.occurrences import build_sentence_word_ids
from synwalk.corpus.stream import BOUNDARY_ID
from synwalk.pipeline.corpus_cache import CorpusCache
from synwalk.runtime.runtime import Runtime, open_runtime
from synwalk.terms.mining import mine_terms
from synwalk.terms.word_classes import classify_words
from synwalk.utils.arrays import Array, make_batch_slices
from synwalk.utils.linalg import normalize_rows

MIN_SYNONYM_COUNT = 10
MIN_COVERAGE_COUNT = 20
TOP_TERM_COUNT = 200
PEER_DIM, PEER_MIN_COUNT = 100, 5
LABELS_PATH = Path(__file__).with_name("term_labels.tsv")
PEER_SCRIPT = Path(__file__).with_name("terms_peer.py")


class Lemma(NamedTuple):
    """A multi-word WordNet lemma."""

    words: tuple[str, ...]
    is_noun: bool
    synonyms: frozenset[str]  # of one word
    count: int = 0  # in the corpus

    @property
    def text(self) -> str:
        return " ".join(self.words).replace(" 's", "'s")


class SynonymItem(NamedTuple):
    text: str
    group: str
    own_word_ids: Array  # every form of its words
    synonym_ids: list[int]


def read_wordnet(nltk_directory: Path) -> list[Lemma]:
    """Return the lemmas of several words that contain no punctuation except a possessive."""
    synonyms, nouns = defaultdict(set), set()
    for part_of_speech in ("noun", "verb", "adj", "adv"):
        text = (nltk_directory / "wordnet" / f"data.{part_of_speech}").read_text("latin-1")
        for fields in (line.split() for line in text.splitlines() if not line.startswith(" ")):
            entries = fields[4 : 4 + 2 * int(fields[3], 16) : 2]
            names = [entry.lower().partition("(")[0] for entry in entries]
            for name in names:
                if "_" in name and name.replace("'s", "").replace("_", "").isalnum():
                    words = tuple(name.replace("'s", "_'s").split("_"))
                    synonyms[words].update(other for other in names if "_" not in other)
                    if part_of_speech == "noun":
                        nouns.add(words)
    return [Lemma(words, words in nouns, frozenset(names)) for words, names in synonyms.items()]


def count_lemmas(model: synwalk.Model, lemmas: Sequence[Lemma]) -> list[Lemma]:
    usage = synwalk.Usage(model)
    return [lemma._replace(count=usage.count(lemma.text)) for lemma in lemmas]


def select_synonym_items(model: synwalk.Model, lemmas: Sequence[Lemma]) -> Iterator[SynonymItem]:
    """Yield the frequent lemmas with a synonym that is not a form of one of their own words."""
    data, id_by_word = model.data, {word: index for index, word in enumerate(model.words)}
    for lemma in lemmas:
        if lemma.count < MIN_SYNONYM_COUNT or not all(word in id_by_word for word in lemma.words):
            continue
        word_ids = np.array([id_by_word[word] for word in lemma.words])
        own_word_ids = np.flatnonzero(np.isin(data.lemma_ids, data.lemma_ids[word_ids]))
        synonym_ids = {id_by_word[word] for word in lemma.synonyms if word in id_by_word}
        if not (synonym_ids := sorted(synonym_ids - set(own_word_ids.tolist()))):
            continue
        group = "3 or more words"
        if len(word_ids) == 2:
            pair_count = data.pair_statistics.get_pair_counts(word_ids[:1], word_ids[1:]).sum()
            group = "2 words, a parsed pair" if pair_count else "2 words, no pair"
        yield SynonymItem(lemma.text, group, own_word_ids, synonym_ids)


def report_synonym_ranks(
    system: str, items: Sequence[SynonymItem], item_vectors: Array, word_vectors: Array
) -> None:
    """Print each group's mean reciprocal rank of the best synonym among all words."""
    unit_word_vectors, reciprocal_ranks = normalize_rows(word_vectors), defaultdict(list)
    for batch in make_batch_slices(len(items), 256):
        batch_scores = item_vectors[batch] @ unit_word_vectors.T
        for item, scores in zip(items[batch], batch_scores, strict=True):
            scores[item.own_word_ids] = -np.inf
            rank = np.count_nonzero(scores >= scores[item.synonym_ids].max())
            reciprocal_ranks[item.group].append(1 / rank)
    for group, values in sorted(reciprocal_ranks.items()):
        print(f"{system}, {group} ({len(values):,}): {np.mean(values):.3f}", flush=True)


def report_model_synonyms(model: synwalk.Model, items: Sequence[SynonymItem]) -> None:
    texts = [item.text for item in items]
    for method in ("posterior", "additive"):
        report_synonym_ranks(method, items, model.embed(texts, method=method), model.data.vectors)


def report_coverage(model: synwalk.Model, lemmas: Sequence[Lemma]) -> None:
    """Print the fraction of the frequent nouns whose exact words have a row in the index."""
    terms, id_by_word = model.data.terms, {word: index for index, word in enumerate(model.words)}
    nouns = [lemma for lemma in lemmas if lemma.is_noun and lemma.count >= MIN_COVERAGE_COUNT]
    term_ids = np.array(
        [terms.find_term([id_by_word.get(word, -1) for word in noun.words]) for noun in nouns]
    )
    indexed, listed = np.mean(term_ids >= 0), np.mean(terms.is_listed[term_ids] & (term_ids >= 0))
    print(f"Of {len(nouns):,} nouns, {indexed:.1%} are indexed and {listed:.1%} are listed")


def run_wordnet(arguments: argparse.Namespace) -> None:
    model = synwalk.load(arguments.model)
    lemmas = count_lemmas(model, read_wordnet(arguments.nltk))
    report_coverage(model, lemmas)
    report_model_synonyms(model, list(select_synonym_items(model, lemmas)))


def report_completeness(corpus_name: str, model: synwalk.Model) -> None:
    """Score the top terms by the model-labelled list. An unlabelled term counts as incomplete.

    A complete term is a self-contained name, noun phrase, phrasal verb or idiom, in any inflection.
    """
    with LABELS_PATH.open(encoding="utf-8") as file:
        rows = csv.DictReader(file, delimiter="\t")
        labels = {row["term"]: row["complete"] == "1" for row in rows}
    texts = [term.text for term in model.phrases(TOP_TERM_COUNT)]
    print(f"{corpus_name}: {np.mean([labels.get(text, False) for text in texts]):.1%} complete")
    print("  incomplete:", "; ".join(text for text in texts if labels.get(text) is False))
    print("  unlabelled:", "; ".join(text for text in texts if text not in labels))


def run_completeness(arguments: argparse.Namespace) -> None:
    report_completeness(arguments.model.name, synwalk.load(arguments.model))
    corpora = {
        "Europarl": ("europarl_raw/german/*", "utf-8"),
        "Reuters": ("reuters/t*/*", "latin-1"),
    }
    with tempfile.TemporaryDirectory() as directory:
        for name, (pattern, encoding) in corpora.items():
            texts = [path.read_text(encoding) for path in sorted(arguments.nltk.glob(pattern))]
            model = synwalk.train(texts, Path(directory, name))
            report_completeness(name, model)
        for acronym in ("gdp", "imf"):
            print(f"{acronym}:", ", ".join(answer.text for answer in model.similar(acronym, 3)))


def write_peer_sentences(model: synwalk.Model, directory: Path) -> CorpusCache:
    """Write the model's corpus as one line of vocabulary words for each sentence."""
    corpus = CorpusCache(model.path, model.metadata, None)
    word_ids, _ = build_sentence_word_ids(corpus.shards, corpus.vocabulary, Runtime())
    spellings = np.array([*(f"{word} " for word in model.words), "", "\n"], object)
    assert spellings[BOUNDARY_ID] == "\n"
    (directory / "sentences.txt").write_text("".join(spellings[word_ids]), encoding="utf-8")
    return corpus


def mine_corpus(corpus: CorpusCache, runtime: Runtime) -> int:
    """Do everything from token shards to mined terms; return the number of terms."""
    word_ids, _ = build_sentence_word_ids(corpus.shards, corpus.vocabulary, runtime)
    classes = classify_words(corpus.shards, corpus.vocabulary)
    return len(mine_terms(word_ids, corpus.vocabulary.counts, classes, runtime))


def run_mining(arguments: argparse.Namespace) -> None:
    with tempfile.TemporaryDirectory() as name, open_runtime() as runtime:
        directory, shards = Path(name), list_wiki_shards(arguments.data, arguments.shards)
        options = {"parser": "none", "dim": 8, "epochs": 1, "min_count": PEER_MIN_COUNT}
        model = synwalk.train(shards, directory / "model", **options)
        corpus = write_peer_sentences(model, directory)
        mine_corpus(corpus, runtime)  # loads the compiled kernels
        seconds, term_count = time_call(mine_corpus, corpus, runtime)
        peer_seconds = float(run_process([arguments.gensim_python, PEER_SCRIPT, directory]).output)
    print_ratio(f"Mining {term_count:,} terms", seconds, "two passes of Phrases", peer_seconds)


def run_peer(arguments: argparse.Namespace) -> None:
    with tempfile.TemporaryDirectory() as name:
        directory, shards = Path(name), list_wiki_shards(arguments.data, arguments.shards)
        model = synwalk.train(shards, directory / "model", dim=PEER_DIM, min_count=PEER_MIN_COUNT)
        lemmas = count_lemmas(model, read_wordnet(arguments.nltk))
        items = list(select_synonym_items(model, lemmas))
        report_model_synonyms(model, items)
        write_peer_sentences(model, directory)
        queries = [*(item.text.replace("'s", " 's") for item in items), *model.words]
        (directory / "queries.txt").write_text("\n".join(queries), encoding="utf-8")
        run_process([arguments.gensim_python, PEER_SCRIPT, directory, PEER_DIM, PEER_MIN_COUNT])
        item_vectors, word_vectors = np.split(np.load(directory / "vectors.npy"), [len(items)])
        report_synonym_ranks("gensim", items, item_vectors, word_vectors)


def main() -> None:
    commands = {
        "wordnet": run_wordnet,
        "completeness": run_completeness,
        "mining": run_mining,
        "peer": run_peer,
    }
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("command", choices=commands)
    parser.add_argument("model", type=Path, nargs="?")
    parser.add_argument("--data", type=Path, help="the directory that docs/benchmarks.md describes")
    parser.add_argument("--nltk", type=Path, help="NLTK's `corpora` directory")
    parser.add_argument("--gensim-python", type=Path, help="an interpreter that has gensim")
    parser.add_argument("--shards", type=int, default=1, help="of Wikipedia")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", synwalk.Notice)
    commands[arguments.command](arguments)


if __name__ == "__main__":
    main()
