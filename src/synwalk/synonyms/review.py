"""Read a reviewed table of synonym candidates, as a spreadsheet program saves it."""

from pathlib import Path

from synwalk.corpus.readers.base import CorpusFile, ReadContext, ReadOptions
from synwalk.corpus.readers.csv import DelimitedReader
from synwalk.corpus.readers.spreadsheet import SpreadsheetReader
from synwalk.corpus.readers.tables import Row, TableReader
from synwalk.errors import InputError
from synwalk.synonyms.records import ReviewedPair
from synwalk.text.tokenizer import normalize_text
from synwalk.utils.escaping import unescape_spreadsheet_cell
from synwalk.utils.files import DEFAULT_ENCODING, get_format_suffix, normalize_encoding

# A spreadsheet program saves a Boolean cell in the language of its interface.
_TRUE_WORDS = "true yes y x 1 1.0 ok ✓ ✔ wahr ja vrai oui verdadero sí verdadeiro vero waar истина"
_FALSE_WORDS = "false no n 0 0.0 falsch nein faux non falso onwaar nee ложь"
_FLAGS = dict.fromkeys(_TRUE_WORDS.split(), True) | dict.fromkeys(
    ["", *_FALSE_WORDS.split()], False
)
_ACCEPT_ALIASES = ("accepted", "approve", "approved", "keep")
_CORPUS_HINTS = (
    (' Pass `on_error="skip"` to skip invalid rows.', ""),
    (' Pass `on_error="skip"` to replace a few stray bytes.', ""),
    ("Set `text_field` to the field that has the text", "The header needs `term` and `synonym`"),
)


def read_reviewed_pairs(path: Path, encoding: str | None = None) -> list[ReviewedPair]:
    """Return the rows of a CSV, TSV or workbook that has the columns `term` and `synonym`.

    Two Boolean columns are optional: `one_way`, and `accept`, which a row needs to be returned.

    Raises:
        InputError: The file cannot be read, has an invalid row, or has no accepted row.
    """
    rows = _read_rows(path, normalize_encoding(encoding or DEFAULT_ENCODING))
    has_decisions = any("accept" in row.fields for row in rows)
    pairs = []
    for row in rows:
        if "synonym" not in row.fields:
            raise InputError(f"{row.location}: there is no `synonym` cell, or no such column.")
        if not has_decisions or _parse_flag(row, "accept"):
            term, synonym = _get_text(row, "term"), _get_text(row, "synonym")
            if not term or not synonym:
                raise InputError(f"{row.location}: `{'synonym' if term else 'term'}` is blank.")
            pairs.append(ReviewedPair(term, synonym, _parse_flag(row, "one_way"), row.location))
    if not pairs:
        raise InputError(f"{path} has no rows, or none that its `accept` column accepts.")
    return pairs


def _read_rows(path: Path, encoding: str) -> list[Row]:
    if not path.is_file():
        raise InputError(f"`pairs` must name a file; {path} is not one.")
    reader: TableReader = DelimitedReader((), ",;\t")
    if get_format_suffix(path) in SpreadsheetReader.suffixes:
        reader = SpreadsheetReader()
    file = CorpusFile(path, path.name, path.stat().st_size, "table")
    context = ReadContext(ReadOptions(text_field="term", encoding=encoding))
    try:
        return list(map(_normalize_columns, reader.read_rows(file, context)))
    except InputError as error:
        message = str(error)
        for hint, replacement in _CORPUS_HINTS:  # they name options of `train`
            message = message.replace(hint, replacement)
        raise InputError(message) from None


def _normalize_columns(row: Row) -> Row:
    """Rename columns such as "One Way" and "Keep" to `one_way` and `accept`."""
    names = ("_".join(name.lower().replace("-", " ").split()) for name in row.fields)
    keys = ("accept" if name in _ACCEPT_ALIASES else name for name in names)
    return row._replace(fields=dict(zip(keys, row.fields.values(), strict=True)))


def _get_text(row: Row, column: str) -> str:
    cell = unescape_spreadsheet_cell(row.fields.get(column, ""))
    return " ".join(normalize_text(cell).split())


def _parse_flag(row: Row, column: str) -> bool:
    """Return a Boolean cell. A row may omit its trailing blank cells, which are false."""
    value = _get_text(row, column)
    if value.lower() not in _FLAGS:
        raise InputError(
            f"{row.location}: `{column}` must be yes, no or blank; got {value[:30]!r}."
        )
    return _FLAGS[value.lower()]
