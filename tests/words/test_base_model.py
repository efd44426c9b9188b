"""Training with `base_model`."""

import shutil

import numpy as np
import pytest
from support import TOPIC_OF, make_idiom_conllu, make_planted_texts, read_directory

import synwalk
from synwalk.utils.linalg import compute_row_dots, normalize_rows

WORDS = list(TOPIC_OF)
SENTENCES = [
    "The salty sailor steers the boat into the harbour.",
    "A judge hears the legal appeal.",
]


def compute_cosines(first_model, second_model, texts, **options):
    first, second = (model.embed(texts, **options) for model in (first_model, second_model))
    return compute_row_dots(normalize_rows(first), normalize_rows(second))


def find_nearest_topic(model, text):
    return TOPIC_OF[model.similar(text, 1, among=[word for word in WORDS if word != text])[0].text]


@pytest.fixture(scope="module")
def base_path(tmp_path_factory):
    """It has the idiom "deep anchor" and plural nouns, which `make_planted_texts` lacks."""
    directory = tmp_path_factory.mktemp("base")
    (directory / "corpus.conllu").write_text(make_idiom_conllu())
    synwalk.train(directory / "corpus.conllu", directory / "base", dim=16)
    return directory / "base"


@pytest.fixture(scope="module")
def base(base_path):
    return synwalk.load(base_path)


@pytest.fixture(scope="module")
def small_corpus():
    """It calls a boat a "skiff", and uses "anchor" nowhere and "barn" for a court."""
    replacements = {"boat": "skiff", "anchor": "wave", "barn": "field", "jury": "barn"}
    return [
        " ".join(replacements.get(word, word) for word in text.split())
        for text in make_planted_texts(150)
    ]


@pytest.fixture(scope="module")
def adapted(base_path, small_corpus, tmp_path_factory):
    return synwalk.train(
        small_corpus, tmp_path_factory.mktemp("adapted") / "m", base_model=base_path
    )


def test_words_terms_and_sentences_stay_in_the_base_space(base, base_path, treebank, tmp_path):
    texts = [*WORDS, "salty boat", "guilty verdict", *SENTENCES]
    fresh = synwalk.train(treebank, tmp_path / "fresh", dim=16, seed=1)
    updated = synwalk.train(treebank, tmp_path / "m", base_model=base_path, seed=1)
    assert compute_cosines(base, fresh, texts, unknown="skip").mean() < 0.5
    assert compute_cosines(base, updated, texts, unknown="skip").min() > 0.9
    assert (updated.dim, updated.info()["settings"]["base_model"]) == (16, "base")


def test_base_words_that_the_corpus_lacks_are_kept(base, adapted):
    assert set(adapted.words) == {*base.words, "skiff"}
    for word in ("anchor", "anchors", "boat"):
        np.testing.assert_array_equal(adapted.embed(word), base.embed(word))
        assert adapted.counts[adapted.word_id(word)] == 0
    lemma_ids = adapted.data.lemma_ids
    assert lemma_ids[adapted.word_id("anchors")] == adapted.word_id("anchor")


def test_a_new_word_lands_among_its_topic_in_the_base_model(base, adapted):
    (neighbour,) = base.similar(adapted.embed("skiff"), 1, among=WORDS)
    assert TOPIC_OF[neighbour.text] == "sea"


def test_a_word_that_the_corpus_uses_differently_takes_that_meaning(base, adapted):
    assert find_nearest_topic(base, "barn") == "farm"
    assert adapted.similarity("barn", "judge") > adapted.similarity("barn", "tractor")


def test_base_terms_and_tensors_are_kept(base, adapted):
    assert compute_cosines(base, adapted, ["deep anchor"]) > 0.999
    assert find_nearest_topic(adapted, "deep anchor") == "court"
    assert "deep anchor" not in adapted.phrase_list(1)[0]
    for name, tensor in base.data.tensors.items():
        np.testing.assert_array_equal(adapted.data.tensors[name].out, tensor.out)


def test_the_thread_count_does_not_change_the_bytes(adapted, base_path, small_corpus, tmp_path):
    synwalk.train(small_corpus, tmp_path / "m", base_model=base_path, threads=1)
    assert read_directory(tmp_path / "m") == read_directory(adapted.path)


def test_a_model_can_be_updated_in_place(adapted, base_path, small_corpus, tmp_path):
    shutil.copytree(base_path, tmp_path / "base")
    synwalk.train(small_corpus, tmp_path / "base", base_model=tmp_path / "base")
    assert read_directory(tmp_path / "base") == read_directory(adapted.path)


def test_the_command_takes_the_flag(cli, base_path, treebank, tmp_path):
    status, _, error = cli(
        "train", treebank, "-o", tmp_path / "m", "--base-model", base_path, "--dim", 8
    )
    assert (status, "--dim is 8" in error, "has dimension 16" in error) == (2, True, True)


@pytest.mark.parametrize(
    ("options", "error_type", "message"),
    [
        ({"dim": 20}, synwalk.OptionError, "`dim` is 20, but the base model .* has dimension 16"),
        ({"lowercase": False}, synwalk.OptionError, "another tokenizer.*`lowercase=True`"),
        ({"preset": "paper", "dim": 16}, synwalk.OptionError, "tokenizer: it has 0 stop words"),
        ({"vectors": "a.vec"}, synwalk.OptionError, "`vectors` does not apply with `base_model`"),
        ({"joint": True}, synwalk.OptionError, "`joint` does not apply with `base_model`"),
        ({"base_model": "missing"}, synwalk.ModelError, "missing"),
    ],
)
def test_an_unsuitable_base_model_is_refused_before_reading(
    options, error_type, message, base_path, treebank, tmp_path
):
    with pytest.raises(error_type, match=message):
        synwalk.train(treebank, tmp_path / "m", **{"base_model": base_path, **options})
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("text", "error_type", "message"),
    [
        ("one two three boat", synwalk.InputError, "shares only 1 words with the base model"),
        ("ışık kapı açık değil", synwalk.OptionError, "another tokenizer: its casing rules"),
    ],
)
def test_an_unrelated_corpus_is_refused_before_training(
    text, error_type, message, base_path, tmp_path
):
    events = []
    with pytest.raises(error_type, match=message):
        synwalk.train([text] * 50, tmp_path / "m", base_model=base_path, progress=events.append)
    assert "Word vectors" not in {event.stage for event in events}
