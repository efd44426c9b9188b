"""Retrieval collections in the BEIR layout: `corpus.jsonl`, `queries.jsonl` and a qrels table."""

from pathlib import Path

from synwalk.errors import InputError
from synwalk.evaluation.datasets.json_lines import parse_json_objects
from synwalk.evaluation.datasets.records import JudgedQuery, RetrievalCollection
from synwalk.evaluation.datasets.values import parse_number
from synwalk.utils.files import read_lines

_QRELS_NAMES = ("qrels.tsv", "qrels/test.tsv", "qrels/dev.tsv")  # in order of preference
_COMPRESSION_SUFFIXES = ("", ".gz", ".bz2", ".xz", ".zst")


def is_beir_directory(directory: Path) -> bool:
    """Return whether `directory` has a BEIR queries file or qrels file."""
    return _find_file(directory, "queries.jsonl", *_QRELS_NAMES) is not None


def read_beir_directory(directory: Path, encoding: str) -> RetrievalCollection:
    """Read a collection. Queries with no relevant document are dropped.

    Raises:
        InputError: A file is missing or malformed, or the judgements do not match the ids.
    """
    corpus_path = _require_file(directory, "corpus.jsonl")
    queries_path = _require_file(directory, "queries.jsonl")
    qrels_path = _require_file(directory, *_QRELS_NAMES)
    documents = _read_texts_by_id(corpus_path, encoding)
    query_texts = _read_texts_by_id(queries_path, encoding)
    queries = []
    for query_id, gains in _read_gains(qrels_path, encoding).items():
        if query_id not in query_texts:
            raise InputError(f"{qrels_path}: query id {query_id!r} is not in {queries_path}.")
        queries.append(JudgedQuery(query_id, query_texts[query_id], gains))
    if not any(document_id in documents for query in queries for document_id in query.gains):
        raise InputError(f"{qrels_path}: no document of {corpus_path} has a positive score.")
    return RetrievalCollection(documents, queries)


def _find_file(directory: Path, *names: str) -> Path | None:
    """Return the first of `names` that exists, compressed or not."""
    paths = (directory / f"{name}{suffix}" for name in names for suffix in _COMPRESSION_SUFFIXES)
    return next((path for path in paths if path.is_file()), None)


def _require_file(directory: Path, *names: str) -> Path:
    if path := _find_file(directory, *names):
        return path
    raise InputError(f"{directory}: a BEIR directory needs {' or '.join(names)}.")


def _read_texts_by_id(path: Path, encoding: str) -> dict[str, str]:
    """Return each record's title and text, joined by a space."""
    texts: dict[str, str] = {}
    for location, record in parse_json_objects(read_lines(path, encoding), path):
        record_id, title, text = record.get("_id"), record.get("title") or "", record.get("text")
        if not (
            isinstance(record_id, str | int) and isinstance(title, str) and isinstance(text, str)
        ):
            raise InputError(f'{location}: expected an "_id", and strings in "text" and "title".')
        if str(record_id) in texts:
            raise InputError(f'{location}: "_id" {record_id!r} occurs more than once.')
        texts[str(record_id)] = f"{title} {text}" if title else text
    return texts


def _read_gains(path: Path, encoding: str) -> dict[str, dict[str, float]]:
    """Return the positive scores by query id and document id. The header line is optional."""
    gains: dict[str, dict[str, float]] = {}
    for line_number, line in read_lines(path, encoding):
        cells = [cell.strip().strip('"') for cell in line.strip().split("\t")]
        if not any(cells) or cells[0].lower() in ("query-id", "query_id"):
            continue
        score = parse_number(cells[-1])
        if len(cells) != 3 or score is None:
            raise InputError(
                f"{path}, line {line_number}: expected query-id, corpus-id and a numeric score, "
                f"delimited by tabs; found {cells[:5]}."
            )
        query_id, document_id, _ = cells
        if score > 0:
            gains.setdefault(query_id, {})[document_id] = score
    return gains
