import gzip
import pickle
import struct
import tempfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import TOPIC_OF, read_directory

import synwalk
from synwalk.model.vector_file import read_vectors

KEYS = ["café", "1990", "route 66", "a\u00a0b", "\u00a0", "c\u2028d"]
VECTORS = np.arange(18, dtype=np.float32).reshape(6, 3) / 8 - 1


def format_text(keys=KEYS, vectors=VECTORS, header=True, separator=" ", line_ending="\n"):
    rows = [
        separator.join([key, *map(repr, row.tolist())])
        for key, row in zip(keys, vectors, strict=True)
    ]
    return (
        line_ending.join([f"{len(keys)} {vectors.shape[1]}"] * header + rows).encode()
        + line_ending.encode()
    )


def format_binary(keys, vectors, line_ending=b""):
    rows = [
        key + b" " + row.astype("<f4").tobytes() + line_ending
        for key, row in zip(keys, vectors, strict=True)
    ]
    return b"%d %d\n" % vectors.shape + b"".join(rows)


def read_bytes(data, name="v.vec", **options):
    with tempfile.TemporaryDirectory() as directory:
        (Path(directory) / name).write_bytes(data)
        return read_vectors(Path(directory) / name, **options)


@pytest.mark.parametrize("header", [True, False])
@pytest.mark.parametrize("separator", [" ", "  ", "\t"])
@pytest.mark.parametrize("line_ending", ["\n", " \n", "\r\n", " \r\n\r\n"])
@pytest.mark.parametrize("bom", [b"", b"\xef\xbb\xbf"])
@pytest.mark.parametrize("rows", [2, 6])
def test_text_layouts(header, separator, line_ending, bom, rows):
    keys, vectors = read_bytes(
        bom + format_text(KEYS[:rows], VECTORS[:rows], header, separator, line_ending)
    )
    assert keys == KEYS[:rows]
    np.testing.assert_array_equal(vectors, VECTORS[:rows])


@given(st.integers(0, 10**6), st.integers(3, 40), st.sampled_from([b"", b"\n"]))
def test_binary_whose_floats_hold_spaces_and_line_feeds(seed, dim, line_ending):
    rng = np.random.default_rng(seed)
    vectors = rng.normal(size=(5, dim)).astype("<f4")
    vectors.view(np.uint8)[:, ::4] = rng.choice([10, 32, 200], (5, dim))
    keys, actual = read_bytes(
        format_binary([f"wörd{index}".encode() for index in range(5)], vectors, line_ending)
    )
    assert keys == [f"wörd{index}" for index in range(5)]
    np.testing.assert_array_equal(actual, vectors)


def test_many_rows_compressed():
    vectors = np.random.default_rng(0).normal(size=(5000, 70)).astype(np.float32)
    keys = [f"w{index}" for index in range(5000)]
    for data in (
        format_text(keys, vectors),
        format_binary([key.encode() for key in keys], vectors),
    ):
        results = read_bytes(gzip.compress(data, 1), "v.gz")
        assert results[0] == keys
        np.testing.assert_array_equal(results[1], vectors)


def test_truncated_and_duplicate_keys_are_reported():
    notices = []
    content = format_binary([b"a", b"caf\xc3", b"caf\xc4", b"a"], VECTORS[:4])
    keys, vectors = read_bytes(content, emit_notice=notices.append)
    assert keys == ["a", "caf\ufffd", "caf\\xc4"]
    np.testing.assert_array_equal(vectors, VECTORS[:3])
    assert notices[0].startswith("2 key(s) of the vector file are not valid UTF-8")
    assert notices[1] == "Skipped 1 row(s) of the vector file with a duplicate key, such as 'a'."


@pytest.mark.parametrize(
    "content",
    [
        format_text(["", "a", "b"], VECTORS[:3]),
        format_text([" ", "a", "b"], VECTORS[:3], header=False),
        format_text(["\n", "a", "b"], VECTORS[:3]),
        format_text(["\t", "a", "b"], VECTORS[:3]),
        format_binary([b"", b"a", b"b"], VECTORS[:3]),
    ],
)
def test_a_row_with_a_blank_key_is_skipped(content):
    with pytest.warns(synwalk.Notice, match=r"Skipped 1 row\(s\) .* with a blank key"):
        keys, vectors = read_bytes(content)
    assert keys == ["a", "b"]
    np.testing.assert_array_equal(vectors, VECTORS[1:3])


def test_gloves_header_does_not_count_its_last_row():
    assert read_bytes(b"1 2\na 1 2\n<unk> 3 4\n")[0] == ["a", "<unk>"]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"2 3\na 1 2\nb 1 2 3\n", "line 2: the row for 'a' has 2 numbers, not 3"),
        (b"a 1 2\nb 1 2 3\nc 1 2 3\n", "line 1: the row for 'a' has 2 numbers, not 3"),
        (b"2 2\na 0.1 0.2\nb 0.1 0.2 0.3\n", "line 3: the row for 'b' has 3 numbers, not 2"),
        (b"a 1 2\nb\nc 1 2\n", "line 2: the row for 'b' has 0 numbers"),
        (b"a 1 2\nb nan 2\n", "line 2: the row for 'b' has a NaN"),
        (b"a 1 2\nb 1e99 2\n", "line 2: the row for 'b' has a NaN or an infinity"),
        (b"1 2\na 0,5 1,5\n", "line 2: the row for 'a' has '1,5' where a number"),
        (b"3 2\na 1 2\n", "declares 3 rows; there are 1. The file may be truncated"),
        (format_binary([b"a", b"b"], VECTORS[:2])[:-2], "row 2: .*truncated"),
        (
            format_binary([b"a", b"b"], np.array([[1, 2], [np.nan, 1]])),
            "row 2: the row for 'b' has a NaN",
        ),
        (b"1" + format_binary([b"a", b"b"], VECTORS[:2])[1:], "declares 1 rows; there are more"),
        (b"9" * 18 + format_binary([b"a"], VECTORS[:1])[1:], "do not fit in memory"),
        (pickle.dumps({"a": 1}), "it is a pickle"),
        (struct.pack("<12id", 100, 5, 5, 1, 5, 1, 2, 2, 9, 3, 6, 100, 1e-4), "a fastText binary"),
        (b"PK\x03\x04rest", "it is a zip archive"),
        (b"<html>Not results</html>", "line 1: expected a word and its numbers"),
        (b"1 999999999999\n", "dimension must be"),
        (b"a 1 2\rb 1 2\r", "line 1: lines end in CR alone"),
        (b"", "no vectors"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_errors_name_their_location(data, message):
    with pytest.raises(synwalk.InputError, match=r"v\.vec.*" + message):
        read_bytes(data)


def test_a_vector_file_opens_as_a_model(tmp_path):
    (tmp_path / "v.txt").write_bytes(format_text())
    model = synwalk.load(tmp_path / "v.txt")
    np.testing.assert_array_equal(model.embed(KEYS), VECTORS)
    assert model.similar("CAFÉ", 1)[0].text == "1990"
    with pytest.raises(synwalk.UnknownWordError, match="not in the vector file"):
        model.embed("tea")


@pytest.mark.parametrize("rescale", [False, True])
def test_phrases_are_learnt_on_pretrained_vectors(tmp_path, treebank, rescale):
    words = [word for word in TOPIC_OF if word != "cow"]
    keys = ["BOAT", *(word.replace("judge", "Judge") for word in words), "JUDGE", "comet", ","]
    vectors = np.random.default_rng(0).normal(0, 3, (len(keys), 10)).astype(np.float32)
    (tmp_path / "v.txt").write_bytes(format_text(keys, vectors))
    model = synwalk.train(treebank, tmp_path / "m", vectors=tmp_path / "v.txt", rescale=rescale)

    assert sorted(model.words) == sorted([*words, "comet"])
    np.testing.assert_array_equal(
        model.embed([*words, "comet"]), vectors[[*range(1, len(words) + 1), -2]]
    )
    assert len(model.relations) == 4
    assert not np.allclose(
        model.embed("salty boat", method="tensor"), model.embed("salty boat", method="additive")
    )
    np.testing.assert_allclose(
        model.embed("salty comet", method="tensor"), model.embed(["salty", "comet"]).sum(0)
    )
    assert str(tmp_path).encode() not in b"".join(read_directory(tmp_path / "m").values())
    assert "cow" not in model
    assert model.explain("cow")[0].source == "rare word"  # from its contexts in the corpus


def test_phrases_scale_with_the_files_vectors(tmp_path, treebank):
    vectors = np.random.default_rng(0).normal(size=(len(TOPIC_OF), 10)).astype(np.float32)
    results = []
    for scale in (1, 64):
        (tmp_path / "v.txt").write_bytes(format_text(list(TOPIC_OF), scale * vectors))
        model = synwalk.train(treebank, tmp_path / "m", vectors=tmp_path / "v.txt")
        results.append(model.embed("salty boat", method="tensor") / scale)
    np.testing.assert_allclose(*results, atol=1e-4)


def test_vectors_that_do_not_fit_the_run(tmp_path, treebank):
    (tmp_path / "v.txt").write_bytes(format_text())
    for options, message in [
        ({}, "none of the corpus's words"),
        ({"dim": 5}, "has dimension 3"),
        ({"epochs": 2}, "does not apply"),
    ]:
        with pytest.raises(synwalk.Error, match=message):
            synwalk.train(treebank, tmp_path / "m", vectors=tmp_path / "v.txt", **options)
