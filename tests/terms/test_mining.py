"""Term mining, through `train`, on text with planted terms, fragments and a repeated passage."""

import random
from collections import Counter
from functools import cache
from string import ascii_lowercase

import numpy as np
import pytest
from support import make_planted_conllu, read_directory

import synwalk
from synwalk.terms import matching, ngrams, observation, table
from synwalk.terms.mining import resolve_min_term_count

FUNCTION_WORDS = {
    "en": ("the", "of", "and", "in", "to", "was", "for", "with"),
    "de": ("die", "von", "und", "im", "zu", "ist", "für", "mit"),
}
TERMS = {
    "en": ("balance of payments", "world war ii", "gross domestic product", "give up"),
    "de": ("vertrag von amsterdam", "europäische union", "gericht erster instanz"),
}
PASSAGE = "quartz falcon ledger was moved to granite vault nine, before amber courier left town"
TOPIC_COUNT = 8

pytestmark = pytest.mark.filterwarnings("ignore:.*English:synwalk.Notice")


def generate_words(rng, word_count):
    return ["".join(rng.choices(ascii_lowercase, k=7)) for _ in range(word_count)]


TOPICS = [generate_words(random.Random(topic), 40) for topic in range(TOPIC_COUNT)]


@cache
def generate_documents(language):
    """Return documents on one topic each. Term i occurs only in topic i, as do 30 compounds."""
    rng, documents = random.Random(0), []
    for document_index in range(480):
        topic = document_index % TOPIC_COUNT
        words, sentences = TOPICS[topic], []
        compounds = [f"{words[index]} {words[index + 7]}" for index in range(30)]
        for _ in range(8):
            units = [rng.choice(rng.choice([words, compounds])) for _ in range(6)]
            if topic < len(TERMS[language]) and rng.random() < 0.3:
                units[rng.randrange(6)] = TERMS[language][topic]
            text = " ".join(f"{rng.choice(FUNCTION_WORDS[language])} {unit}" for unit in units)
            sentences.append(f"{text.capitalize()}.")
        if language == "en" and document_index < 6:
            sentences.insert(3, f"{PASSAGE.capitalize()}.")
        documents.append(" ".join(sentences))
    return documents


def train_model(language, output, **options):
    return synwalk.train(generate_documents(language), output, dim=16, min_count=2, **options)


@pytest.fixture(scope="module")
def english_model(tmp_path_factory):
    return train_model("en", tmp_path_factory.mktemp("terms") / "en")


def list_stored_terms(model):
    terms, words = model.data.terms, model.words
    return [" ".join(words[word] for word in terms.get_word_ids(row)) for row in range(len(terms))]


def list_listed_terms(model):
    return list_stored_terms(model)[: model.data.terms.listed_count]


def test_planted_terms_are_listed_and_their_fragments_are_not(english_model):
    listed = set(list_listed_terms(english_model))
    assert listed >= set(TERMS["en"])
    fragments = {"war ii", "world war", "domestic product", "balance of", "of payments"}
    assert listed & fragments == set()


def test_counts_match_a_plain_scan(english_model):
    sentences = " ".join(generate_documents("en")).lower().replace(",", ".").split(".")
    counts = Counter(
        " ".join(words[start : start + length])
        for words in map(str.split, sentences)
        for length in range(2, 7)
        for start in range(len(words) - length + 1)
    )
    expected = [counts[term] for term in list_stored_terms(english_model)]
    assert english_model.data.terms.counts.tolist() == expected


def test_term_vector_is_near_the_words_of_its_topic(english_model):
    for topic, term in enumerate(TERMS["en"]):
        neighbours = english_model.similar(term, 5, answers="words", hide_shared=True)
        assert {neighbour.text for neighbour in neighbours} <= set(TOPICS[topic])


def test_repeated_passage_is_not_stored(english_model):
    assert "falcon" in english_model
    terms = english_model.data.terms
    is_mined = terms.pair_counts == 0
    mined = np.array(list_stored_terms(english_model))[is_mined]
    assert [term for term in mined if f" {term} " in f" {PASSAGE.replace(',', '')} "] == []
    assert terms.counts[is_mined].min() >= 3


def test_text_without_a_parser_gets_terms_and_an_adjacent_tensor(tmp_path):
    model = train_model("de", tmp_path / "de")
    assert set(list_listed_terms(model)) >= set(TERMS["de"])
    relations = model.info()["relations"]
    assert list(relations) == ["adjacent"]
    assert relations["adjacent"]["scores"]["posterior"]["cosine"] > 0.8
    assert model.relation("europäische union") == "adjacent"


def test_threads_and_memory_do_not_change_the_model(tmp_path, monkeypatch):
    monkeypatch.setattr(ngrams, "_PARTITION_POSITION_COUNT", 5000)
    monkeypatch.setattr(matching, "CHUNK_TOKEN_COUNT", 5000)
    monkeypatch.setattr(observation, "CHUNK_TOKEN_COUNT", 5000)
    monkeypatch.setattr(observation, "_PARTITION_OCCURRENCE_COUNT", 2000)
    train_model("de", tmp_path / "serial", threads=1, memory="1GB")
    train_model("de", tmp_path / "parallel", threads=3)
    assert read_directory(tmp_path / "serial") == read_directory(tmp_path / "parallel")


def train_on_treebank(directory):
    """Return the term table of a corpus with gold parses."""
    corpus = directory / "corpus.conllu"
    corpus.write_text(make_planted_conllu(100))
    return synwalk.train(corpus, directory / "model", dim=8, epochs=1).data.terms


@pytest.fixture(scope="module")
def treebank_terms(tmp_path_factory):
    return train_on_treebank(tmp_path_factory.mktemp("treebank"))


def test_pair_that_only_occurs_with_a_gap_is_not_listed(treebank_terms):
    is_gapped_only = (treebank_terms.counts == 0) & (treebank_terms.gapped_counts > 0)
    assert is_gapped_only.sum() > 50
    assert not treebank_terms.is_listed[is_gapped_only].any()


def test_mined_terms_replace_pairs_past_the_row_limit(treebank_terms, tmp_path, monkeypatch):
    monkeypatch.setattr(table, "MAX_ROW_COUNT", len(treebank_terms) - 5)
    limited = train_on_treebank(tmp_path)
    pair_evidence, limited_evidence = (
        terms.evidence[terms.pair_counts > 0] for terms in (treebank_terms, limited)
    )
    assert len(limited) == len(treebank_terms) - 5
    assert len(limited_evidence) == len(pair_evidence) - 5
    assert limited_evidence.mean() > pair_evidence.mean()


@pytest.mark.parametrize(
    ("word_count", "expected"), [(1000, 3), (10**7, 3), (10**8, 10), (10**9, 100)]
)
def test_minimum_count_grows_with_the_corpus(word_count, expected):
    assert resolve_min_term_count(word_count) == expected
