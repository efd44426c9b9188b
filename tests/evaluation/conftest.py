import pytest

import synwalk

ROYAL_VECTORS = "man 1 0 0\nwoman 0 1 0\nking 1 0 1\nqueen 0 1 1\nold 0 0 0.1\napple -1 -1 0.2\n"


@pytest.fixture
def royal_model(tmp_path):
    """Six word vectors in which king - man + woman = queen."""
    (tmp_path / "royal.vec").write_text(ROYAL_VECTORS)
    return synwalk.load(tmp_path / "royal.vec")


@pytest.fixture
def write_dataset(tmp_path):
    """Return a function that writes text to a file unchanged, and returns its path."""

    def write_file(text, name="set.txt"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode())
        return path

    return write_file
