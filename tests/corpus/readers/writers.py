"""Serialize documents in each corpus format."""

import csv
import html
import io
import json
import tarfile
import zipfile

import pyarrow as pa
import xlsxwriter
from pyarrow import parquet

TEXTS = ['The café said "yes, sir"; it\nopened.', "A second one."]
EXPECTED = [
    ["The", "café", "said", '"', "yes", ",", "sir", '"', ";", "it", "opened", "."],
    ["A", "second", "one", "."],
]


def make_rows(texts=TEXTS, field="text"):
    return [{"year": str(1990 + index), field: text} for index, text in enumerate(texts)]


def write_file(directory, name, content):
    path = directory / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def format_csv(rows, delimiter=",", **dialect):
    output = io.StringIO()
    writer = csv.DictWriter(output, rows[0], delimiter=delimiter, **dialect)
    writer.writeheader()
    writer.writerows(rows)
    return output.getvalue()


def format_jsonl(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def format_parquet(rows):
    parquet.write_table(pa.Table.from_pylist(rows), output := io.BytesIO())
    return output.getvalue()


def format_workbook(**sheets):
    options = {"in_memory": True, "strings_to_formulas": False, "strings_to_urls": False}
    with xlsxwriter.Workbook(output := io.BytesIO(), options) as workbook:
        for name, rows in sheets.items():
            sheet = workbook.add_worksheet(name)
            for index, row in enumerate(rows):
                sheet.write_row(index, 0, row)
    return output.getvalue()


def format_xlsx(rows):
    return format_workbook(Data=[list(rows[0]), *(list(row.values()) for row in rows)])


def format_zip(members):
    with zipfile.ZipFile(output := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return output.getvalue()


def format_tar(members, compression=""):
    with tarfile.open(fileobj=(output := io.BytesIO()), mode=f"w:{compression}") as archive:
        for name, text in members.items():
            member = tarfile.TarInfo(name)
            member.size = len(text.encode())
            archive.addfile(member, io.BytesIO(text.encode()))
    return output.getvalue()


def format_page(markup, namespace=0, extra_elements=""):
    revision = f"<revision><id>9</id><text>{html.escape(markup)}</text></revision>"
    return f"<page><title>T</title><ns>{namespace}</ns><id>1</id>{extra_elements}{revision}</page>"


def format_dump(*pages, namespaces=None):
    elements = "".join(
        f'<namespace key="{key}">{name}</namespace>' for key, name in (namespaces or {}).items()
    )
    site = f"<siteinfo><namespaces>{elements}</namespaces></siteinfo>"
    return f"<mediawiki xmlns='x'>{site}{''.join(pages)}</mediawiki>".encode()


def format_wikiextractor(texts):
    return "".join(
        f'<doc id="{index}" url="u" title="Title">\nTitle\n\n{html.escape(text, False)}\n</doc>\n'
        for index, text in enumerate(texts)
    )


def format_html(text):
    head = "<head><title>Title</title><style>p { color: red }</style></head>"
    return f"<!DOCTYPE html><html>{head}<body><p>{html.escape(text)}</p></body></html>"


def format_token_rows(documents):
    rows = (
        "".join(f"{index}\t{token}" + "\t_" * 8 + "\n" for index, token in enumerate(tokens, 1))
        for tokens in documents
    )
    return "".join(f"# newdoc\n{sentence}\n" for sentence in rows)


def name_case(value):
    """Label a parametrized test by its short string arguments."""
    return value if isinstance(value, str) and len(value) < 40 else ""
