from collections import Counter
from dataclasses import fields

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import TOPIC_OF, TOPICS, make_planted_texts

import synwalk
from synwalk.documents import trainer
from synwalk.model.document_encoder import DocumentEncoder
from synwalk.model.document_table import NO_ROW, DocumentTable
from synwalk.model.serialization import load_model_data
from synwalk.utils.linalg import normalize_rows

RNG = np.random.default_rng(0)
WORD_VECTORS = RNG.standard_normal((5, 3), np.float32)
EXTRA_VECTORS = RNG.standard_normal((2, 3), np.float32)
TABLE = DocumentTable(
    row_ids=np.array([0, 1, 0, NO_ROW, 2], np.int32),
    codes=RNG.integers(-127, 128, (3, 4)).astype(np.int8),
    steps=np.array([0.01, 0.02, 0.03], np.float32),
    fallback_map=RNG.standard_normal((4, 4), np.float32),
    fallback_norm=np.array([2], np.float32),
)


def sum_rows_naively(token_ids):
    vectors = normalize_rows(np.vstack([WORD_VECTORS, EXTRA_VECTORS]))
    total = np.zeros(4)
    for token_id, count in Counter(0 if token == 2 else token for token in token_ids).items():
        if token_id in (0, 1, 4):
            row = TABLE.codes[TABLE.row_ids[token_id]] * TABLE.steps[TABLE.row_ids[token_id]]
        else:
            row = np.append(vectors[token_id], 1) @ TABLE.fallback_map
            row *= 2 / np.linalg.norm(row)
        total += count**0.5 * row
    return total


@given(st.lists(st.lists(st.integers(0, 6), max_size=8), min_size=1, max_size=4))
def test_the_encoder_matches_a_naive_sum(texts):
    token_ids = np.array([token for text in texts for token in text], np.int32)
    offsets = np.cumsum([0, *map(len, texts)])
    encoder = DocumentEncoder(TABLE, WORD_VECTORS)
    expected = np.array([sum_rows_naively(text) for text in texts])
    np.testing.assert_allclose(
        encoder.sum_rows(token_ids, offsets, EXTRA_VECTORS), expected, 0, 1e-5
    )
    vectors = encoder.embed_sequences(token_ids, offsets, EXTRA_VECTORS)
    np.testing.assert_allclose(vectors, normalize_rows(expected[:, :3]), atol=1e-5)


def test_stems_past_the_size_limit_get_no_row(monkeypatch):
    monkeypatch.setattr(trainer, "MAX_TABLE_BYTES", 2 * 300)
    assert trainer.assign_rows(["a", "b", "c", "a"], 300).tolist() == [0, 1, NO_ROW, 0]


def train_planted_model(path, **options):
    synwalk.train(make_planted_texts(), path, dim=20, **options)
    return load_model_data(path)


@pytest.fixture(scope="module")
def planted_data(tmp_path_factory):
    return train_planted_model(tmp_path_factory.mktemp("documents") / "model", threads=1)


@pytest.mark.parametrize("topic", TOPICS)
def test_a_document_is_nearest_to_the_word_vectors_of_its_topic(planted_data, topic):
    words = planted_data.packed_words.tobytes().decode().split()
    token_ids = np.array([words.index(word) for word in TOPICS[topic][1].split()])
    encoder = DocumentEncoder(planted_data.documents, planted_data.vectors)
    (vector,) = encoder.embed_sequences(token_ids, np.array([0, len(token_ids)]))
    nearest_ids = np.argsort(-normalize_rows(planted_data.vectors) @ vector)[:12]
    assert {TOPIC_OF.get(words[word_id]) for word_id in nearest_ids} == {topic}


def test_the_table_does_not_depend_on_the_thread_count(planted_data, tmp_path):
    table = train_planted_model(tmp_path / "model", threads=3).documents
    for field in fields(DocumentTable):
        expected = getattr(planted_data.documents, field.name)
        assert getattr(table, field.name).tobytes() == expected.tobytes()


@pytest.mark.filterwarnings("ignore:About .* is not English")
@pytest.mark.parametrize(
    "texts", [["a b", "b a"], ["a b c d e f g h i"] * 20, ["a b a b", ".", "?"]]
)
def test_a_degenerate_corpus_gets_a_finite_table(tmp_path, texts):
    synwalk.train(texts, tmp_path / "model", min_count=1)
    table = load_model_data(tmp_path / "model").documents
    assert np.isfinite(table.steps).all()
    assert np.isfinite(table.fallback_map).all()
    assert table.codes.any(axis=1).all()
