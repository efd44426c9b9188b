"""Directories, globs and archives."""

import pickle
import shutil

import pytest
from corpus.readers.writers import (
    EXPECTED,
    TEXTS,
    format_csv,
    format_tar,
    format_zip,
    make_rows,
    name_case,
    write_file,
)
from support import list_documents, list_sentences, make_planted_texts, read_shards

import synwalk
from synwalk.utils.files import LocalCopy
from synwalk.utils.provenance import write_output

TABLE = format_csv(make_rows(["in table"]))


def write_files(directory, members):
    for name, content in members.items():
        write_file(directory, name, content)
    return directory


def list_sources(corpus, **options):
    return [source for shard in read_shards(corpus, **options) for source in shard.sources]


def test_a_directory_is_read_in_order_without_system_files_or_models(tmp_path):
    names = ["b.txt", "a.txt", "sub/c.txt", ".hidden", ".git/x", "._a.txt", "~$a.xlsx", "Thumbs.db"]
    write_files(tmp_path, dict.fromkeys([*names, "x.pdf", "LICENSE", "m/synwalk.json", "m/y"], "a"))
    write_files(tmp_path, {"x.dat": bytes(range(256)), "desktop.ini": "[a]".encode("utf-16")})
    (tmp_path / "sub/loop").symlink_to(tmp_path)
    with pytest.warns(synwalk.Notice, match=r"^Skipped 3 file.*: LICENSE, x\.dat, x\.pdf\.$"):
        assert list_sources([tmp_path, tmp_path / "a.txt"]) == ["a.txt", "b.txt", "sub/c.txt"]


def test_outputs_inside_the_corpus_are_not_read(tmp_path):
    write_files(tmp_path, {"a.txt": "text", "model/synwalk.json": "{}"})
    for name, is_corpus in [("vectors.txt", False), ("terms.csv", False), ("simulated.txt", True)]:
        with write_output(tmp_path / name, is_corpus=is_corpus) as file:
            file.write(f"{name} 1 2".encode())
    shell_expansion = sorted(tmp_path.glob("[!.]*"))
    for corpus in (tmp_path, str(tmp_path / "*"), shell_expansion):
        assert list_sources(corpus) == ["a.txt", "simulated.txt"]
    with pytest.raises(synwalk.InputError, match="an output of synwalk"):
        read_shards(tmp_path / "vectors.txt")


@pytest.mark.parametrize("text_name", ["README.md", "notes.txt"])
@pytest.mark.parametrize("is_archive", [False, True])
@pytest.mark.filterwarnings("ignore:Skipped 1 file")
def test_text_beside_a_table_is_ambiguous(tmp_path, text_name, is_archive):
    members = {text_name: "in text " * 9, "data.csv": TABLE}
    corpus = (
        write_file(tmp_path, "a.zip", format_zip(members))
        if is_archive
        else write_files(tmp_path, members)
    )
    message = rf'text files \({text_name}\) and tables \(data.csv\).*`format="text"`.*`text_field`'
    with pytest.raises(synwalk.InputError, match=message):
        read_shards(corpus)
    assert list_sources(corpus, text_field="text") == ["data.csv"]
    assert list_sources(corpus, format="csv") == ["data.csv"]
    assert list_sources(corpus, format="text") == [text_name]


@pytest.mark.parametrize(
    ("members", "message"),
    [
        ({"notes.txt": "a", "data.csv": "id,body\n1,long text"}, r"both text files .* and tables"),
        ({"notes.txt": "a", "a.html": "<p>long text"}, r"both text files .* and HTML files"),
        ({"README": "a", "a.pdf": "%PDF"}, r"no files that synwalk can read, only .* a\.pdf"),
    ],
)
def test_notes_are_not_mistaken_for_the_corpus(tmp_path, members, message):
    with pytest.raises(synwalk.InputError, match=message):
        read_shards(write_files(tmp_path, members))


def test_an_index_beside_texts_is_skipped(tmp_path):
    write_files(tmp_path, {"a.txt": "some text " * 9, "index.csv": "file,year\na.txt,1990"})
    with pytest.warns(synwalk.Notice, match=r"index\.csv"):
        assert list_sources(tmp_path) == ["a.txt"]


@pytest.mark.parametrize(
    "text", ["Dear Ann,\nHello, world.\nBye, now.", "[Applause] Thanks", "{sic} so", "1\tOne line"]
)
def test_prose_is_not_detected_as_another_format(tmp_path, text):
    assert list_sentences(read_shards(write_file(tmp_path, "a", text))) == list_sentences(
        read_shards([text])
    )


@pytest.mark.parametrize("format_archive", [format_zip, format_tar])
def test_archive_members_are_read_like_a_directory(tmp_path, format_archive):
    members = {"b/c.txt": TEXTS[1], "z.txt": TEXTS[0], ".DS_Store": "x", "__MACOSX/z.txt": "x"}
    path = write_file(tmp_path, "archive", format_archive(members | {"b/desktop.ini": "x"}))
    for corpus in (tmp_path, path):
        assert list_documents(read_shards(corpus)) == EXPECTED
        assert list_sources(corpus) == ["z.txt", "b/c.txt"]


def test_a_member_is_never_written_to_its_own_path(tmp_path):
    path = write_file(tmp_path, "a.tar", format_tar({f"{tmp_path}/escaped.txt": "text"}))
    assert list_sentences(read_shards(path)) == ["text"]
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.zip", format_zip({"a.txt": "a b"})[:-9], r"a\.zip: the archive is damaged"),
        ("a.tar", format_tar({"a": "a", "b": "b"})[:1024], r"a\.tar: the archive is damaged"),
        ("a.tgz", format_tar({"a.txt": "a"}, "gz")[:-5], r"a\.tgz: the archive is damaged"),
        ("a.zip", format_zip({"b.zip": format_zip({"c.txt": "a"})}), r"b\.zip is a nested archive"),
        ("a.zip", format_zip({"d/b.jsonl": "x"}), r"a\.zip/d/b\.jsonl, line 1"),
    ],
    ids=name_case,
)
def test_invalid_archives(tmp_path, name, content, message):
    with pytest.raises(synwalk.InputError, match=message):
        read_shards(write_file(tmp_path, name, content))


def test_a_local_copy_keeps_its_origin_on_a_cluster():
    assert f"{pickle.loads(pickle.dumps(LocalCopy('x').set_origin('a.zip/b')))}" == "a.zip/b"


def test_notices_reach_info_when_the_stage_is_reused(tmp_path):
    table = format_csv(make_rows([*make_planted_texts(20), ""]))
    corpus = write_files(tmp_path / "corpus", {"a.csv": table, "b.pdf": "%PDF"})
    expected = [
        "Skipped 1 file(s) of other kinds: b.pdf.",
        "Skipped 1 row(s) with no text, first in a.csv.",
    ]
    for is_reused, loses_counts in [(False, False), (True, True), (False, False)]:
        events = []
        with pytest.warns(synwalk.Notice):
            model = synwalk.train(corpus, tmp_path / "m", parser="none", progress=events.append)
        assert model.info()["notices"][:2] == expected
        assert any(event.stage == "Reading" and event.reused for event in events) == is_reused
        if loses_counts:
            shutil.rmtree(tmp_path / "m.work" / "skipped-input")
