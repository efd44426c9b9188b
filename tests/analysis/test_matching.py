"""Counts and examples agree with a plain scan of the text."""

import json
import random
import re
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import make_idiom_conllu, make_party_records, make_planted_texts

import synwalk

WORDS = ["the", "of", "Boat", "boat", "sea", "wave", "war"]


def generate_documents():
    """Return documents of few distinct words, so that long sequences recur."""
    generator = random.Random(0)
    tokens = [*WORDS, *WORDS, ",", "-"]
    documents = [
        " ".join(f"The {' '.join(generator.choices(tokens, k=12))} sea." for _ in range(5))
        for _ in range(60)
    ]
    return [*documents, "A zeppelin of the Baltic, or “zeppelin’s” war."]


def count_by_scan(documents, tokens):
    count = 0
    for document in documents:
        document_tokens = re.findall(r"\w+|\S", document.lower())
        starts = range(len(document_tokens))
        count += sum(document_tokens[start : start + len(tokens)] == tokens for start in starts)
    return count


@pytest.fixture(scope="module")
def small_usage(tmp_path_factory):
    directory = tmp_path_factory.mktemp("small")
    (directory / "stop.txt").write_text("of\n")
    options = {"dim": 4, "min_count": 3, "parser": "none", "stop_words": directory / "stop.txt"}
    return synwalk.Usage(synwalk.train(generate_documents(), directory / "model", **options))


@given(st.lists(st.sampled_from([*WORDS, ",", "-", "."]), max_size=4), st.sampled_from(WORDS))
def test_count_equals_a_token_scan(small_usage, prefix, last_word):
    tokens = [*prefix, last_word]
    expected = count_by_scan(generate_documents(), [token.lower() for token in tokens])
    assert small_usage.count(" ".join(tokens)) == expected
    assert len(small_usage.examples(" ".join(tokens), 10**6)) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("zeppelin", 2),
        ("ZEPPELIN of the baltic", 1),
        ("baltic or", 0),
        ("baltic, or", 1),
        ('"zeppelin\'s" war', 1),
        ("zeppelin of the unseen", 0),
        ("sea. A zeppelin", 0),
    ],
)
def test_rare_words_stop_words_and_punctuation_are_matched(small_usage, text, expected):
    assert small_usage.count(text) == expected


@pytest.mark.parametrize("is_segmented", [False, True])
def test_text_without_spaces_is_matched(tmp_path, is_segmented):
    tokens = ["我们", "喜欢", "北京大学", "的", "图书馆", "。"]
    corpus = [tokens if is_segmented else "".join(tokens)] * 30
    usage = synwalk.Usage(synwalk.train(corpus, tmp_path / "model", dim=2, parser="none"))
    queries = ["北京大学", " ".join(tokens) if is_segmented else "".join(tokens)]
    assert [usage.count(query) for query in queries] == [30, 30]


def test_a_whole_document_is_a_query(small_usage):
    for index, text in enumerate(generate_documents()[:3]):
        assert [(row.document, row.match) for row in small_usage.examples(text)] == [(index, text)]


@pytest.mark.parametrize(("text", "message"), [("...", "has no words"), (3, "must be a string")])
def test_invalid_query_is_refused(small_usage, text, message):
    with pytest.raises(synwalk.QueryError, match=message):
        small_usage.count(text)


def test_forms_are_disjoint_and_match_the_treebank(tmp_path):
    treebank = make_idiom_conllu()
    (tmp_path / "corpus.conllu").write_text(treebank)
    usage = synwalk.Usage(synwalk.train(tmp_path / "corpus.conllu", tmp_path / "model", dim=20))
    sentences = [
        re.findall(r"^\d+\t(\S+)", block, re.MULTILINE) for block in treebank.split("\n\n")
    ]
    verb_objects = [(forms[3], forms[6]) for forms in sentences if forms]
    adjective_nouns = [(forms[1], forms[2]) for forms in sentences if forms]
    expected = {
        ("steers boat", "literal"): 0,
        ("steers boat", "gapped"): verb_objects.count(("steers", "boat")),
        ("steers boat", "inflected"): verb_objects.count(("steers", "boats")),
        ("salty boat", "literal"): adjective_nouns.count(("salty", "boat")),
        ("salty boat", "gapped"): 0,
        ("salty boat", "inflected"): adjective_nouns.count(("salty", "boats")),
    }
    assert {(text, form): usage.count(text, form=form) for text, form in expected} == expected
    examples = usage.examples("steers boat", 10**6, form="all")
    assert [row.form for row in examples] == [
        form for form in ("gapped", "inflected") for _ in range(expected["steers boat", form])
    ]
    assert re.fullmatch(r"steers the \w+ boat", examples[0].match)
    assert re.fullmatch(r"steers the \w+ boats", examples[-1].match)


def test_examples_quote_the_documents_and_carry_their_fields(parties):
    records, usage = make_party_records(), synwalk.Usage(parties)
    examples = usage.examples("boat", 10**6)
    assert [row.document for row in examples] == [
        index
        for index, record in enumerate(records)
        for word in record["text"].split()
        if word == "boat"
    ]
    for row in examples:
        fields = records[row.document].copy()
        assert f"{row.before}{row.match}{row.after}" in fields.pop("text")
        assert row.fields == fields
    red_examples = [row for row in examples if row.fields["party"] == "red"]
    assert usage.examples("boat", 10**6, where={"party": "red"}) == red_examples
    binned = usage.examples("boat", 10**6, where={"year": "1900 to under 2000"}, width=100)
    assert binned == [row for row in examples if 1900 <= row.fields["year"] < 2000]


def test_documents_that_span_shards_and_postings_partitions(tmp_path, monkeypatch):
    monkeypatch.setattr("synwalk.corpus.documents.BATCH_CHARACTERS", 500)
    monkeypatch.setattr("synwalk.corpus.documents.BLOCK_SIZE", 400)
    monkeypatch.setattr("synwalk.analysis.occurrence_index._PARTITION_SIZE", 500)
    texts = [" ".join(make_planted_texts(80)[index::8]) + f" End{index}." for index in range(8)]
    for index, text in enumerate([*texts, texts[7]]):
        path = tmp_path / f"corpus/{'abb'[index // 4]}/{index}.txt"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    usage = synwalk.Usage(synwalk.train(tmp_path / "corpus", tmp_path / "model", parser="none"))
    assert any(shard.continues for shard in usage.corpus.shards)
    assert [usage.documents.get_text(index) for index in range(8)] == texts
    assert [usage.examples(f"end{index}")[0][:2] for index in (0, 7)] == [
        (0, "a/0.txt"),
        (7, "b/7.txt"),
    ]
    assert usage.count("boat . The") == count_by_scan([*texts, texts[7]], ["boat", ".", "the"])
    assert [usage.count(word) for word in usage.model.words] == usage.model.counts.tolist()
    groups = [(row.group, row.documents) for row in usage.compare("the", "folder")]
    assert groups == [("a", 4), ("b", 4)]


def test_the_index_is_reused_without_numba_and_removed_by_clean(tmp_path):
    path = tmp_path / "model"
    usage = synwalk.Usage(synwalk.train(make_party_records(), path, dim=8, parser="none"))
    expected = [usage.count("salty boat"), usage.compare("bank", "party")[0].effect]
    code = (
        "import json, sys, synwalk, synwalk.analysis.occurrence_index as index\n"
        "index.build_token_stream = lambda *_: sys.exit('rebuilt')\n"
        "usage = synwalk.Usage(sys.argv[1])\n"
        "usage.confidence('boat')\n"
        "print(json.dumps([usage.count('salty boat'), usage.compare('bank', 'party')[0].effect]))\n"
        "assert not {'numba', 'torch', 'scipy.stats', 'scipy.linalg'} & set(sys.modules)"
    )
    assert json.loads(subprocess.check_output([sys.executable, "-c", code, path])) == expected
    synwalk.clean(path)
    assert not (tmp_path / "model.work").exists()


def test_another_corpus_is_refused(parties, model_path):
    with pytest.raises(synwalk.ModelError, match="does not hold this model's corpus"):
        synwalk.Usage(parties, f"{model_path}.work")
