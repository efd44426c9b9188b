"""Read word2vec (text or binary), GloVe and fastText .vec files. Nothing is ever unpickled.

Lines are handled as bytes, so that only ASCII white space separates fields: published files have
keys that contain no-break spaces and U+2028.
"""

import re
import struct
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from synwalk.errors import InputError, emit_warning
from synwalk.utils.arrays import Array
from synwalk.utils.files import open_bytes

MAX_DIMENSION = 16_384
_MAX_LINE_BYTES = 64 * MAX_DIMENSION
_MAX_BINARY_KEY_BYTES = 1000
_BATCH_ROWS = 2048
_HEADER = re.compile(rb"\s*(\d{1,18})[ \t]+(\d{1,18})\s*")
_NUMBER = re.compile(rb"(?i)[-+]?((\d++\.?\d*+|\.\d+)(e[-+]?\d+)?|nan|inf)")
_CONTROL_CHARACTER = re.compile("[\x00-\x08\x0e-\x1f\x7f\ufffd]")
_FASTTEXT_MODEL = "a fastText binary model. Use its .vec file"
_FASTTEXT_ARGUMENTS = struct.Struct("<8i")
_DESCRIPTION_BY_SIGNATURE = {
    b"PK\x03\x04": "a zip archive. Extract it, and name the vector file inside",
    b"\x93NUMPY": "a NumPy array, which has no words",
    b"\xba\x16\x4f\x2f": _FASTTEXT_MODEL,
    **dict.fromkeys([b"\xff\xfe", b"\xfe\xff"], "UTF-16 text. Save it as UTF-8"),
    **dict.fromkeys(
        [b"\x80\x02", b"\x80\x03", b"\x80\x04", b"\x80\x05"],
        "a pickle, which could run code if opened. In gensim, use save_word2vec_format",
    ),
}


class _Rows(NamedTuple):
    keys: list[bytes]
    vectors: Array  # (rows, dimension) float32


def read_vectors(
    path: Path, emit_notice: Callable[[str], None] = emit_warning
) -> tuple[list[str], Array]:
    """Read a vector file, which may be compressed. Its content determines its format.

    Args:
        path: The file.
        emit_notice: Receives a message about each kind of row that was skipped or renamed.

    Returns:
        The distinct, non-blank keys, and their vectors as (keys, dimension) float32.

    Raises:
        InputError: The file is malformed, truncated or in another format.
    """
    with open_bytes(path) as (file, _):
        _check_signature(file.peek(_FASTTEXT_ARGUMENTS.size), path)
        first_line = file.readline(_MAX_LINE_BYTES).removeprefix(b"\xef\xbb\xbf")
        while first_line.isspace():
            first_line = file.readline(_MAX_LINE_BYTES)
        if header := _HEADER.fullmatch(first_line):
            row_count, dimension = map(int, header.groups())
            rows = _read_after_header(file, row_count, dimension, path)
        else:
            file.seek(file.tell() - len(first_line))
            rows = _read_text_rows(_iterate_lines(file, 1, path), None, path)
    if not any(rows.keys):
        raise InputError(f"{path}: the file has no vectors.")
    keys = _decode_keys(rows.keys, emit_notice)
    return _drop_unusable_keys(keys, rows.vectors, emit_notice)


def _check_signature(head: bytes, path: Path) -> None:
    for signature, description in _DESCRIPTION_BY_SIGNATURE.items():
        if head.startswith(signature):
            raise InputError(f"{path} is not a vector file: it is {description}.")
    if len(head) >= _FASTTEXT_ARGUMENTS.size:
        # Early fastText models have no signature, and start with the training arguments.
        dimension, *_, loss, model = _FASTTEXT_ARGUMENTS.unpack_from(head)
        if 0 < dimension <= MAX_DIMENSION and 1 <= loss <= 4 and 1 <= model <= 3:
            raise InputError(f"{path} is not a vector file: it is {_FASTTEXT_MODEL}.")


def _read_after_header(file: BinaryIO, row_count: int, dimension: int, path: Path) -> _Rows:
    if not 0 < dimension <= MAX_DIMENSION:
        raise InputError(
            f"{path}, line 1: the dimension must be 1 to {MAX_DIMENSION:,}, not {dimension}."
        )
    start = file.tell()
    is_binary = _is_binary(file.read(_MAX_LINE_BYTES), dimension)
    file.seek(start)
    if is_binary:
        rows = _read_binary_rows(file, row_count, dimension, path)
    else:
        rows = _read_text_rows(_iterate_lines(file, 2, path), dimension, path)
    has_uncounted_row = rows.keys[-1:] == [b"<unk>"]  # GloVe's header omits its last row
    if row_count not in (len(rows.keys), len(rows.keys) - has_uncounted_row):
        hint = " The file may be truncated." if len(rows.keys) < row_count else ""
        raise InputError(
            f"{path}: line 1 declares {row_count:,} rows; there are {len(rows.keys):,}.{hint}"
        )
    return rows


def _decode_keys(raw_keys: list[bytes], emit_notice: Callable[[str], None]) -> list[str]:
    """Decode keys. word2vec truncates long ones, sometimes inside a character."""
    try:
        return b"\n".join(raw_keys).decode().split("\n")
    except UnicodeDecodeError:
        keys = [raw_key.decode(errors="replace") for raw_key in raw_keys]
    first_raw_keys: dict[str, bytes] = {}
    damaged_rows = [row for row, key in enumerate(keys) if "\ufffd" in key]
    for row in damaged_rows:
        if first_raw_keys.setdefault(keys[row], raw_keys[row]) != raw_keys[row]:
            keys[row] = raw_keys[row].decode(errors="backslashreplace")
    emit_notice(
        f"{len(damaged_rows):,} key(s) of the vector file are not valid UTF-8. Their invalid bytes "
        "became U+FFFD, or \\xNN where two keys would have been equal."
    )
    return keys


def _drop_unusable_keys(
    keys: list[str], vectors: Array, emit_notice: Callable[[str], None]
) -> tuple[list[str], Array]:
    """Drop rows with a blank key, and each row whose key an earlier row has."""
    distinct_keys = set(keys)
    if len(distinct_keys) == len(keys) and "" not in distinct_keys:
        return keys, vectors
    row_by_key: dict[str, int] = {}
    duplicates = [
        key for row, key in enumerate(keys) if key and row_by_key.setdefault(key, row) != row
    ]
    if blank_count := keys.count(""):
        emit_notice(f"Skipped {blank_count:,} row(s) of the vector file with a blank key.")
    if duplicates:
        emit_notice(
            f"Skipped {len(duplicates):,} row(s) of the vector file with a duplicate key, such as "
            f"{duplicates[0]!r}."
        )
    return list(row_by_key), vectors[list(row_by_key.values())]


def _is_binary(head: bytes, dimension: int) -> bool:
    if _count_trailing_numbers(head.lstrip().partition(b"\n")[0]) >= dimension:
        return False
    first_vector = head.partition(b" ")[2][: 4 * dimension]
    return bool(_CONTROL_CHARACTER.search(first_vector.decode(errors="replace")))


def _read_binary_rows(file: BinaryIO, row_count: int, dimension: int, path: Path) -> _Rows:
    """A row is a key, a space and the floats. word2vec then writes a line feed; gensim does not."""
    vector_bytes = 4 * dimension
    row_pattern = re.compile(
        rb"(\n?[^ \n]{0,%d} ).{%d}|.+" % (_MAX_BINARY_KEY_BYTES, vector_bytes), re.DOTALL
    )
    try:
        vectors = np.empty((row_count, dimension), "<f4")
    except (MemoryError, ValueError):
        raise InputError(f"{path}, line 1: {row_count:,} rows do not fit in memory.") from None
    prefixes: list[bytes] = []  # each key with the separators around it
    buffer = b""
    while len(buffer) <= vector_bytes + _MAX_BINARY_KEY_BYTES + 2 and (block := file.read(1 << 19)):
        buffer += block
        new_prefixes = list(filter(None, row_pattern.findall(buffer)))
        if not new_prefixes:
            continue
        start, end = len(prefixes), len(prefixes) + len(new_prefixes)
        if end > row_count:
            raise InputError(f"{path}: line 1 declares {row_count:,} rows; there are more.")
        prefixes += new_prefixes
        row_ends = np.cumsum(np.fromiter(map(len, new_prefixes), np.int64) + vector_bytes)
        windows = sliding_window_view(np.frombuffer(buffer, np.uint8), vector_bytes)
        vectors[start:end] = windows[row_ends - vector_bytes].view("<f4")
        if not np.isfinite(vectors[start:end]).all():
            row = start + np.isfinite(vectors[start:end]).all(1).argmin()
            location = f"{path}, row {row + 1}"
            raise _make_row_error(location, prefixes[row].strip(), "has a NaN or an infinity")
        buffer = buffer[row_ends[-1] :]
    if buffer.strip():
        raise InputError(
            f"{path}, row {len(prefixes) + 1}: expected a key and {dimension} binary numbers. The "
            "file is truncated, or line 1 has the wrong dimension."
        )
    keys = b"".join(prefixes).replace(b"\n", b"").split(b" ")[:-1]
    return _Rows(keys, vectors[: len(keys)])


def _iterate_lines(file: BinaryIO, first_number: int, path: Path) -> Iterator[tuple[int, bytes]]:
    """Yield the number and bytes of each non-blank line."""
    for number, line in enumerate(iter(lambda: file.readline(_MAX_LINE_BYTES), b""), first_number):
        if b"\r" in line.strip():
            raise InputError(f"{path}, line {number}: lines end in CR alone. Save them with LF.")
        if len(line) == _MAX_LINE_BYTES:
            raise InputError(f"{path}, line {number}: the line is over {_MAX_LINE_BYTES:,} bytes.")
        if not line.isspace():
            yield number, line


def _read_text_rows(lines: Iterator[tuple[int, bytes]], dimension: int | None, path: Path) -> _Rows:
    batches = []
    while batch := list(islice(lines, _BATCH_ROWS)):
        if dimension is None:
            counts = Counter(_count_trailing_numbers(line) for _, line in batch[:20])
            dimension = max(counts, key=lambda count: (counts[count], count))
            if not 0 < dimension <= MAX_DIMENSION:
                raise InputError(
                    f"{path}, line {batch[0][0]}: expected a word and its numbers, at most "
                    f"{MAX_DIMENSION:,}."
                )
        batches.append(_parse_text_batch(batch, dimension, path))
    keys = list(chain.from_iterable(rows.keys for rows in batches))
    return _Rows(keys, np.concatenate([rows.vectors for rows in batches] or [np.empty(0)]))


def _parse_text_batch(lines: list[tuple[int, bytes]], dimension: int, path: Path) -> _Rows:
    try:
        keys, numbers = zip(*(line.split(None, 1) for _, line in lines), strict=True)
        vectors = np.loadtxt(numbers, np.float32, comments=None, ndmin=2, encoding="ascii")
        if vectors.shape == (len(lines), dimension) and np.isfinite(vectors).all():
            return _Rows(list(keys), vectors)
    except ValueError:
        pass  # a key with a space in it, or an error: parse each line
    rows = [_parse_text_row(line, dimension, f"{path}, line {number}") for number, line in lines]
    return _Rows([key for key, _ in rows], np.stack([vector for _, vector in rows]))


def _parse_text_row(line: bytes, dimension: int, location: str) -> tuple[bytes, Array]:
    key, *numbers = line.strip().rsplit(None, dimension)
    if line[:1].isspace() and len(numbers) == dimension - 1:  # the key is empty or white space
        key, numbers = b"", [key, *numbers]
    # "route 66" can be a key, but a fraction before the vector is one number too many.
    last_words = key.split()[1:][-1:]
    has_extra_number = any(b"." in word and _NUMBER.fullmatch(word) for word in last_words)
    if len(numbers) == dimension and not has_extra_number:
        try:
            with np.errstate(over="ignore"):
                vector = np.array(numbers, np.float64).astype(np.float32)
        except ValueError:
            pass
        else:
            if not np.isfinite(vector).all():
                raise _make_row_error(location, key, "has a NaN or an infinity")
            return key, vector
    fields, number_count = line.split(), _count_trailing_numbers(line)
    if len(fields) == dimension + 1:
        text = fields[-number_count - 1].decode(errors="replace")[:30]
        raise _make_row_error(location, fields[0], f"has {text!r} where a number should be")
    raise _make_row_error(location, fields[0], f"has {number_count} numbers, not {dimension}")


def _count_trailing_numbers(line: bytes) -> int:
    """Count the numbers that end a line, other than its first field."""
    fields = line.split()[:0:-1]
    non_numbers = (index for index, field in enumerate(fields) if not _NUMBER.fullmatch(field))
    return next(non_numbers, len(fields))


def _make_row_error(location: str, key: bytes, cause: str) -> InputError:
    return InputError(f"{location}: the row for {key.decode(errors='replace')[:50]!r} {cause}.")
