"""Models for the query tests: one trained on a planted idiom, and one assembled from arrays."""

from dataclasses import replace

import numpy as np
import pytest
from support import make_idiom_conllu

import synwalk
from synwalk.model.data import ModelData
from synwalk.model.metadata import (
    ModelMetadata,
    RelationMetadata,
    TokenizerMetadata,
    ValidationMetadata,
)
from synwalk.model.pair_statistics import PairStatistics
from synwalk.model.pair_types import ADJACENT_PAIR_TYPE, NO_PAIR
from synwalk.model.tensor import Tensor
from synwalk.model.term_table import TermRows, build_term_table, encode_term_vectors
from synwalk.text.tokenizer import TOKENIZER_VERSION
from synwalk.utils.arrays import compute_offsets

DIM = 24
ADJECTIVE_NOUN, VERB_OBJECT = 0, 2
FUNCTION_WORDS = ("the", "of")
CONTENT_WORDS = (
    "balance payments trade deficit crisis red tape paperwork cut world war wars ii civil george "
    "washington"
)
# text: pair type, literal count, association, whether it is listed
TERMS = {
    "world war": (ADJECTIVE_NOUN, 90, 500.0, True),
    "world war ii": (NO_PAIR, 70, 900.0, True),
    "war ii": (ADJACENT_PAIR_TYPE, 70, 950.0, False),
    "civil war": (ADJECTIVE_NOUN, 60, 400.0, True),
    "balance of payments": (NO_PAIR, 50, 700.0, True),
    "balance of trade": (NO_PAIR, 40, 300.0, True),
    "trade deficit": (ADJECTIVE_NOUN, 35, 600.0, True),
    "red tape": (ADJECTIVE_NOUN, 30, 200.0, True),
    "the civil war": (NO_PAIR, 25, 20.0, True),
    "trade war": (ADJECTIVE_NOUN, 22, 100.0, True),
    "civil wars": (ADJECTIVE_NOUN, 20, 50.0, True),
    "george washington": (ADJACENT_PAIR_TYPE, 14, 150.0, True),
    "cut trade": (VERB_OBJECT, 1, 5.0, False),
    "world trade": (ADJECTIVE_NOUN, 6, 10.0, True),
}


@pytest.fixture(scope="session")
def idiom_directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("idiom")
    for language in ("en", "fr"):
        treebank = directory / f"{language}.conllu"
        treebank.write_text(make_idiom_conllu(french=language == "fr"))
        synwalk.train(treebank, directory / language, dim=40, share_forms=0.5)
    return directory


@pytest.fixture(scope="session")
def idiom_model(idiom_directory):
    return synwalk.load(idiom_directory / "en")


@pytest.fixture(scope="session")
def term_model():
    """Random vectors and tensors, with the terms of `TERMS`. "wars" is a form of "war"."""
    rng = np.random.default_rng(0)
    words = [*FUNCTION_WORDS, *CONTENT_WORDS.split()]
    vectors = rng.normal(size=(len(words), DIM)).astype(np.float32)
    counts = np.array([100_000, 50_000, *range(120, 120 - len(words) + 2, -1)])
    lemma_ids = np.arange(len(words), dtype=np.int32)
    lemma_ids[words.index("wars")] = words.index("war")

    def make_tensor():
        root, other, out = rng.normal(0, 0.2, (3, DIM, DIM)).astype(np.float32)
        return Tensor(root, other, out)

    tensors = {name: make_tensor() for name in ("adjective-noun", "verb-object", "adjacent")}
    validation = ValidationMetadata({"posterior": 0.5, "tensor": 0.5}, 1.0, 1.0, 1, {})
    metadata = ModelMetadata(
        TokenizerMetadata(TOKENIZER_VERSION, lowercase=True),
        {"words": "skipgram", "min_count": 20},
        relations=dict.fromkeys(tensors, RelationMetadata(1, 1, validation=validation)),
        default_method="posterior",
    )
    data = ModelData.from_words(metadata, words, vectors, counts=counts, lemma_ids=lemma_ids)
    terms = build_term_table([make_term_rows(words, vectors, rng)], lemma_ids)
    statistics = make_pair_statistics(words)
    return synwalk.Model(replace(data, terms=terms, tensors=tensors, pair_statistics=statistics))


def make_pair_statistics(words):
    pairs = [(text, term[0]) for text, term in TERMS.items() if term[0] == ADJECTIVE_NOUN]
    pairs = [*pairs, ("cut tape", VERB_OBJECT)] * 20
    word_ids = np.array([words.index(word) for text, _ in pairs for word in text.split()])
    positions, pair_types = 2 * np.arange(len(pairs)), np.array([pair[1] for pair in pairs])
    return PairStatistics.from_word_ids(word_ids, positions, positions + 1, pair_types, len(words))


def make_term_rows(words, vectors, rng):
    sequences = [[words.index(word) for word in text.split()] for text in TERMS]
    word_sums = np.array([vectors[word_ids].sum(0) for word_ids in sequences])
    term_vectors = word_sums + rng.normal(size=word_sums.shape).astype(np.float32)
    pair_types, counts, association, is_listed = map(np.array, zip(*TERMS.values(), strict=True))
    return TermRows(
        np.concatenate(sequences).astype(np.int32),
        compute_offsets([len(word_ids) for word_ids in sequences]).astype(np.int32),
        pair_types=pair_types.astype(np.int8),
        counts=counts,
        gapped_counts=np.full(len(TERMS), 3),
        inflected_counts=np.full(len(TERMS), 2),
        pair_counts=counts // 2,
        evidence=counts + 5,
        association=association,
        is_listed=is_listed,
        is_main=np.ones(len(TERMS), bool),
        is_canonical_form=np.array([text != "civil wars" for text in TERMS]),
        shares=np.full(len(TERMS), 0.5, np.float32),
        literalness=rng.random(len(TERMS), np.float32),
        **encode_term_vectors(term_vectors, word_sums)._asdict(),
    )


@pytest.fixture
def royal_path(tmp_path):
    path = tmp_path / "royal.vec"
    path.write_text(
        "man 1 0 0\nwoman 0 1 0\nking 1 0 1\nqueen 0 1 1\nold 0 0 0.1\napple -1 -1 0.2\n"
    )
    return path
