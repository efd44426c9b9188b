import numpy as np
import pytest
from support import make_planted_texts, make_vocabulary, read_directory, read_shards

import synwalk
from synwalk.corpus.casing import adapt_normalizer
from synwalk.text.normalizer import TokenNormalizer, hash_words
from synwalk.utils.arrays import unpack_strings

SMALL_RUN = {"dim": 8, "epochs": 1, "tensor_epochs": 1}
PRIVATE_TEXT = "The sailor wrote to {0}@example.org about {1}. The {2} boat wrote {0}@example.org."


def test_words_are_ordered_by_count_then_code_point():
    shards = read_shards(["The b, the B; the a a b. c c", "once"])
    vocabulary = make_vocabulary(shards, 2, ("the",))
    assert vocabulary.unpack_words() == ["b", "a", "c"]
    assert vocabulary.counts.tolist() == [3, 2, 2]
    assert vocabulary.token_count == 11


def test_rare_words_exclude_singletons_identifiers_and_stop_words():
    text = "common " * 30 + "twice Twice once a@b.org a@b.org 12345 12345 12345 the the"
    (shard,) = shards = read_shards([text + " 99999" * 20])
    vocabulary = make_vocabulary(shards, 25, ("the",))
    rare_words = unpack_strings(vocabulary.packed_rare_words)
    counts = dict(zip(rare_words, vocabulary.rare_counts.tolist(), strict=True))
    assert counts == {"twice": 2, "99999": 20}
    assert vocabulary.rare_hashes.tolist() == sorted(hash_words(rare_words).tolist())
    rare_ids = zip(shard.unpack_types(), vocabulary.get_type_rare_ids(0), strict=True)
    rare_types = {token: rare_words[index] for token, index in rare_ids if index >= 0}
    assert rare_types == {"twice": "twice", "Twice": "twice", "99999": "99999"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a a a b", r"vocabulary is empty.*highest count is 3.*`min_count`"),
        ("123456 " * 4, r"vocabulary is empty.*`keep_identifiers=True`"),
        ("... !", "it has no words"),
    ],
)
def test_empty_vocabulary_is_an_error(text, message):
    with pytest.raises(synwalk.InputError, match=message):
        make_vocabulary(read_shards([text]), 4)


@pytest.mark.parametrize("uses_vector_file", [False, True])
def test_model_bytes_do_not_depend_on_private_tokens(tmp_path, uses_vector_file):
    """If two corpora give identical files, neither model can confirm the tokens that differ."""
    texts, options = make_planted_texts(60), {"parser": "builtin", **SMALL_RUN}
    if uses_vector_file:
        words = sorted({*" ".join(texts).lower().split(), "purple", "orange", "739201"} - {"."})
        vectors = np.random.default_rng(0).normal(size=(len(words), 8))
        lines = (" ".join([word, *map(str, row)]) for word, row in zip(words, vectors, strict=True))
        (tmp_path / "vectors.txt").write_text("\n".join(lines))
        options = {"parser": "builtin", "vectors": tmp_path / "vectors.txt", "tensor_epochs": 1}
    directories = []
    for secrets in ("ann", "739201", "purple"), ("bob", "555014", "orange"):
        synwalk.train([*texts, PRIVATE_TEXT.format(*secrets)], tmp_path / secrets[0], **options)
        directories.append(read_directory(tmp_path / secrets[0]))
    assert directories[0] == directories[1]


def test_identifiers_are_kept_on_request_and_reported_when_common(tmp_path):
    texts = [f"item {100000 + index} sold with item {100001 + index}" for index in range(50)]
    options = {"parser": "none", "dim": 4, "epochs": 1}
    with pytest.warns(synwalk.Notice, match=r"33% of the corpus's words.*`keep_identifiers=True`"):
        model = synwalk.train(texts, tmp_path / "default", **options)
    assert sorted(model.words) == ["item", "sold", "with"]
    assert "100007" in synwalk.train(texts, tmp_path / "m", keep_identifiers=True, **options).words


def test_stop_words_are_dropped_in_any_case(tmp_path):
    (tmp_path / "stop.txt").write_text("the")
    options = {"lowercase": False, "stop_words": tmp_path / "stop.txt", "parser": "none"}
    model = synwalk.train(["The Cat saw the cat. THE end"] * 9, tmp_path / "m", dim=4, **options)
    assert sorted(model.words) == ["Cat", "cat", "end", "saw"]


def test_turkish_corpus_gets_turkish_casing(tmp_path):
    text = "İnsan ışık ister. Işık insan için iyidir. Irmak sıcak, ırmak soğuk."
    model = synwalk.train([text], tmp_path / "m", min_count=2, dim=4, parser="none")
    assert sorted(model.words) == ["insan", "ırmak", "ışık"]
    assert model.metadata.tokenizer.language == "tr"
    english_shards = read_shards(["It is what I said about Işık and the others in the room."])
    assert adapt_normalizer(TokenNormalizer(), english_shards).language is None
