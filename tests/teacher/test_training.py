"""Training with the real all-MiniLM-L6-v2, on samples that are small enough for a test."""

import subprocess
import sys

import numpy as np
import pytest
from support import TOPIC_OF, make_idiom_conllu, read_directory

import synwalk
from synwalk.pipeline.stages import teacher as teacher_stages
from synwalk.runtime.device import CPU
from synwalk.teacher import samples
from synwalk.teacher.transformer import Teacher, open_teacher

TEACHER = "sentence-transformers/all-MiniLM-L6-v2"
SMALL_SAMPLES = samples.SampleSizes(1500, 300, 500, 1500, 1000, 600)


@pytest.fixture(scope="module", autouse=True)
def small_samples():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(samples, "SAMPLE_SIZES", SMALL_SAMPLES)
        patch.setattr(teacher_stages, "_RECORD_TOKENS", 1024)
        yield


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    """In this corpus "banana" is a legal term, and so is "deep anchor"."""
    path = tmp_path_factory.mktemp("teacher") / "corpus.conllu"
    path.write_text(make_idiom_conllu().replace("statute", "banana"), encoding="utf-8")
    return path


@pytest.fixture(scope="module")
def distilled(corpus):
    return synwalk.train(corpus, corpus.with_name("model"), teacher=TEACHER, dim=100, threads=2)


def test_common_words_that_the_corpus_lacks_get_meaningful_vectors(distilled):
    assert distilled.counts[distilled.word_id("song")] == 0
    assert "songs" in [row.text for row in distilled.similar("song", k=3, answers="words")]
    assert distilled.similarity("ship", "boat") > distilled.similarity("ship", "jury") + 0.2


@pytest.mark.parametrize("text", ["banana", "deep anchor"])
def test_a_word_or_idiom_keeps_the_meaning_that_the_corpus_gives_it(distilled, text):
    rows = distilled.similar(text, k=5, answers="words", hide_shared=True, min_count=1)
    assert {TOPIC_OF.get(row.text) or TOPIC_OF[row.text[:-1]] for row in rows} == {"court"}


def test_search_understands_a_query_word_that_the_corpus_lacks(distilled):
    rows = synwalk.Usage(distilled).search("law court", k=3)
    topics = [TOPIC_OF.get(word) for row in rows for word in row.snippet.split()]
    assert max(("sea", "farm", "court"), key=topics.count) == "court"


def test_the_model_records_its_teacher_and_is_queried_without_pytorch(distilled):
    program = (
        "import sys, synwalk\n"
        "model = synwalk.load(sys.argv[1])\n"
        "model.similar('deep anchor'), model.embed('The judge hears the song of the old sailor.')\n"
        "print(model.info()['settings']['teacher'], 'torch' in sys.modules)"
    )
    output = subprocess.check_output([sys.executable, "-c", program, distilled.path], text=True)
    assert output == f"{TEACHER} False\n"


def test_the_model_exports_and_counts_like_any_other(distilled, tmp_path):
    synwalk.export(distilled, tmp_path / "words.vec")
    exported = synwalk.load(tmp_path / "words.vec")
    np.testing.assert_allclose(exported.embed("song"), distilled.embed("song"), atol=1e-4)
    usage = synwalk.Usage(distilled)
    assert usage.count("song") == 0
    assert usage.count("banana") == distilled.counts[distilled.word_id("banana")]


def test_an_interrupted_run_resumes_to_the_same_bytes_on_one_thread(
    distilled, corpus, tmp_path, monkeypatch
):
    embed_texts, batches = Teacher.embed_texts, []

    def embed_until_interrupted(teacher, texts):
        if len(texts) > 1:  # not the probe
            batches.append(tuple(texts))
            if len(batches) == 4:
                raise KeyboardInterrupt
        return embed_texts(teacher, texts)

    monkeypatch.setattr(Teacher, "embed_texts", embed_until_interrupted)
    options = {"teacher": TEACHER, "dim": 100, "threads": 1}
    with pytest.raises(KeyboardInterrupt):
        synwalk.train(corpus, tmp_path / "model", **options)
    synwalk.train(corpus, tmp_path / "model", **options)
    assert [batches.count(batch) for batch in batches[:4]] == [1, 1, 1, 2]
    assert read_directory(tmp_path / "model") == read_directory(distilled.path)


def test_a_directory_gives_the_same_teacher_under_its_own_name(tmp_path):
    expected_key = open_teacher(TEACHER, CPU).key
    from sentence_transformers import SentenceTransformer

    SentenceTransformer(TEACHER, device="cpu").save(str(tmp_path / "copy"), create_model_card=False)
    teacher = open_teacher(tmp_path / "copy", CPU)
    assert (teacher.name, teacher.dim) == ("copy", 384)
    assert teacher.key == expected_key


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("./absent", "absent is no directory"),
        ("empty", "empty could not be loaded from that directory"),
        ("not a/valid/name", "not a/valid/name could not be downloaded, and is no directory"),
    ],
)
def test_a_missing_teacher_is_refused_before_any_work(corpus, tmp_path, monkeypatch, name, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "empty").mkdir()
    with pytest.raises(synwalk.OptionError, match=message):
        synwalk.train(corpus, "model", teacher=name)
    assert [path.name for path in tmp_path.iterdir()] == ["empty"]


def test_a_missing_extra_is_named(cli, corpus, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "sentence_transformers", None)
    status, _, errors = cli("train", corpus, "-o", tmp_path / "model", "--teacher", TEACHER)
    assert status == 2
    assert "--teacher needs sentence-transformers, which is not installed." in errors
