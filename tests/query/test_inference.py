"""Rare and unseen words, documents, and the saved tokenizer version."""

from dataclasses import replace

import numpy as np
import pytest
from support import TOPIC_OF, make_planted_texts

import synwalk
from synwalk.model.data import ModelData
from synwalk.model.document_encoder import DocumentEncoder
from synwalk.model.metadata import ModelMetadata, TokenizerMetadata


@pytest.fixture(scope="module")
def trained_model(tmp_path_factory):
    """In its corpus, "xebec" is a rare word of the sea."""
    texts = make_planted_texts()
    sea_rows = [row for row, text in enumerate(texts) if text.count("sailor") > 3]
    for row in sea_rows[:8]:
        texts[row] = texts[row].replace("sailor", "xebec", 1)
    return synwalk.train(
        texts, tmp_path_factory.mktemp("inference") / "model", dim=32, min_count=20
    )


def test_rare_word_has_a_vector_by_default(trained_model):
    assert "xebec" not in trained_model
    assert TOPIC_OF[trained_model.similar("xebec", 1, answers="words")[0].text] == "sea"
    (part,) = trained_model.explain("xebec")
    assert (part.source, part.occurrences) == ("rare word", 8)
    with pytest.raises(synwalk.UnknownWordError, match=r"too rare: it occurs 8 time.*was 20"):
        trained_model.word_id("xebec")


def test_unseen_word_is_inferred_only_on_request_in_a_short_text(trained_model):
    model = trained_model
    with pytest.raises(synwalk.UnknownWordError, match='Pass `unknown="infer"`'):
        model.embed("salty captian")
    assert model.similar("captian", 1, unknown="infer")[0][:2] == ("captain", pytest.approx(1))
    parts = model.explain("captian unharvestable", unknown="infer")[1:]
    assert [(part.text, part.source, part.derived_from, part.occurrences) for part in parts] == [
        ("captian", "spelling", "captain", None),
        ("unharvestable", "subwords", None, None),
    ]


def test_longer_text_infers_by_default(trained_model):
    def embed(text, **options):
        return trained_model.embed(text, method="additive", **options)

    np.testing.assert_allclose(
        embed("captian steers boat"), embed("captain steers boat"), atol=1e-6
    )
    np.testing.assert_allclose(
        embed("captian steers boat", unknown="skip"), embed("steers boat"), atol=1e-6
    )
    with pytest.raises(synwalk.UnknownWordError, match="'captian'"):
        embed(["captian steers boat", "captian"])


@pytest.mark.parametrize(
    ("text", "is_document"),
    [
        ("the salty captain steers the harbour boat", True),
        ('"Captain steers wheat!" ', True),
        ("captain steers wheat", False),
        ("Salty boat.", False),
    ],
)
def test_sentences_and_long_texts_use_the_document_encoder(trained_model, text, is_document):
    model = trained_model
    word_ids = np.array([model.word_id(word) for word in model.split(text)])
    encoder = DocumentEncoder(model.data.documents, model.vectors)
    document_vector = encoder.embed_sequences(word_ids, np.array([0, len(word_ids)]))[0]
    np.testing.assert_allclose(model.embed(text, method="document"), document_vector, atol=1e-6)
    expected = document_vector if is_document else model.embed(text, method="posterior")
    np.testing.assert_allclose(model.embed(["boat", text])[1], expected, atol=1e-5)
    assert (model.explain(text)[-1].source == "document") == is_document


def test_markup_is_rendered_as_in_the_corpus(trained_model):
    assert trained_model.split("<b>salty</b> boat<br />fish &amp; wave") == [
        "salty",
        "boat",
        "fish",
        "wave",
    ]
    assert trained_model.explain("salty<br />boat") == []


@pytest.mark.parametrize(("version", "expected"), [(2, "ﬁsh"), (3, "fish")])
def test_queries_use_the_saved_tokenizer_version(version, expected):
    metadata = ModelMetadata(TokenizerMetadata(version, lowercase=True), {"words": "skipgram"})
    data = ModelData.from_words(metadata, ["ﬁsh", "fish"], np.eye(2, dtype=np.float32))
    assert synwalk.Model(data).split("Fresh ﬁsh!") == ["fresh", expected]
    newer = replace(metadata, tokenizer=TokenizerMetadata(99, lowercase=True))
    with pytest.raises(synwalk.ModelError, match="99"):
        synwalk.Model(replace(data, metadata=newer))
