import pytest

import synwalk
from synwalk.utils.provenance import OUTPUT_LOG, is_generated_file, write_output


def write_bytes(path, content, **options):
    with write_output(path, **options) as file:
        file.write(content)


def test_only_an_unchanged_output_is_replaced(tmp_path):
    path = tmp_path / "out.txt"
    write_bytes(path, b"first")
    write_bytes(path, b"again")
    path.write_bytes(b"edits")
    with pytest.raises(synwalk.OutputError, match="`force=True`"):
        write_bytes(path, b"third")
    assert path.read_bytes() == b"edits"
    write_bytes(path, b"third", force=True)
    assert path.read_bytes() == b"third"


def test_exports_are_recognised_and_corpora_are_not(tmp_path):
    write_bytes(tmp_path / "export.txt", b"export")
    write_bytes(tmp_path / "corpus.txt", b"corpus", is_corpus=True)
    renamed = (tmp_path / "export.txt").rename(tmp_path / "renamed.txt")
    assert (is_generated_file(renamed), is_generated_file(tmp_path / "corpus.txt")) == (True, False)
    (tmp_path / OUTPUT_LOG).write_text("[damaged")
    assert not is_generated_file(renamed)
