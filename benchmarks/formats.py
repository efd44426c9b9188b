"""Reading Wikipedia articles in each corpus format, as a ratio to reading it as plain text.

Times are CPU seconds of the Reading stage on one thread, the best of several rounds. Every file is
uncompressed, except that Parquet and Excel files are compressed internally.
"""

import argparse
import bz2
import csv
import html
import json
import lzma
import tempfile
import textwrap
import time
from collections.abc import Callable
from pathlib import Path

import polars as pl
import pyarrow as pa
import xlsxwriter
from pyarrow import parquet

from synwalk.config import TrainingConfig
from synwalk.pipeline.cache import StageCache
from synwalk.pipeline.stages.reading import open_corpus, read_corpus
from synwalk.runtime.runtime import Runtime

MAX_CELL_LENGTH = 32_767  # Excel's limit
ROUND_COUNT = 3


def measure_reading(corpus: object) -> tuple[float, int]:
    """Return the CPU seconds of the fastest round, and the number of tokens."""
    durations = []
    for _ in range(ROUND_COUNT):
        with tempfile.TemporaryDirectory() as directory:
            cache = StageCache(Path(directory), Runtime(), None)
            start = time.process_time()
            shards = read_corpus(open_corpus(corpus), TrainingConfig(), cache)
            durations.append(time.process_time() - start)
    return min(durations), sum(len(shard.value.tokens) for shard in shards)


def write_delimited(path: Path, rows: list[dict], delimiter: str) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, rows[0], delimiter=delimiter)
        writer.writeheader()
        writer.writerows(rows)


def write_workbook(path: Path, rows: list[dict]) -> None:
    with xlsxwriter.Workbook(path, {"strings_to_formulas": False}) as workbook:
        sheet = workbook.add_worksheet()
        for index, row in enumerate([list(rows[0]), *(row.values() for row in rows)]):
            sheet.write_row(index, 0, row)


def format_html(articles: list[str]) -> str:
    paragraphs = html.escape("\n".join(articles), quote=False).split("\n")
    return "<html><body>" + "".join(f"<p>{paragraph}</p>\n" for paragraph in paragraphs)


def format_dump(articles: list[str]) -> str:
    texts = (html.escape(article, quote=False).replace("\n", "\n\n") for article in articles)
    pages = (f"<page><ns>0</ns><revision><text>{text}</text></revision></page>" for text in texts)
    return f"<mediawiki>{''.join(pages)}</mediawiki>"


def write_corpora(articles: list[str], directory: Path) -> dict[str, object]:
    """Return the same articles as a corpus of each type, by label."""
    rows = [{"id": index, "text": article} for index, article in enumerate(articles)]
    paragraphs = "\n".join(articles).split("\n")
    texts = {
        "plain.txt": "\n\n".join(articles),
        "wrapped.txt": "\n\n".join(textwrap.fill(paragraph, 72) for paragraph in paragraphs),
        "a.jsonl": "".join(json.dumps(row) + "\n" for row in rows),
        "a.json": json.dumps(rows, indent=1),
        "a.html": format_html(articles),
        "a.xml": format_dump(articles),
        "wiki_00": "".join(
            f'<doc id="1">\n{html.escape(text, False)}\n</doc>\n' for text in articles
        ),
    }
    writers: dict[str, Callable[[Path], object]] = {
        "a.csv": lambda path: write_delimited(path, rows, ","),
        "a.tsv": lambda path: write_delimited(path, rows, "\t"),
        "a.parquet": lambda path: parquet.write_table(pa.Table.from_pylist(rows), path),
        "a.xlsx": lambda path: write_workbook(path, rows),
    }
    for name, text in texts.items():
        (directory / name).write_text(text, "utf-8")
    for name, write_file in writers.items():
        write_file(directory / name)
    return {name: directory / name for name in [*texts, *writers]} | {
        "strings": articles,
        "token lists": [article.split() for article in articles],
        "Polars frame": pl.DataFrame(rows),
    }


def write_annotated_corpora(data_directory: Path, directory: Path) -> dict[str, object]:
    """Return real files of the formats in which most bytes are not running text."""
    dump = bz2.decompress((data_directory / "dumps/enwiki-excerpt.xml.bz2").read_bytes())
    treebank = lzma.decompress(
        (data_directory / "treebanks/en_ewt-ud-train.conllu.xz").read_bytes()
    )
    (directory / "real-dump.xml").write_bytes(dump)
    (directory / "ewt.conllu").write_bytes(treebank)
    return {name: directory / name for name in ("real-dump.xml", "ewt.conllu")}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the data directory")
    parser.add_argument("--articles", type=int, default=1500)
    arguments = parser.parse_args()
    text = lzma.decompress((arguments.data / "wiki/wiki-005.txt.xz").read_bytes()).decode()
    articles = [article[:MAX_CELL_LENGTH] for article in text.split("\n\n")[: arguments.articles]]
    with tempfile.TemporaryDirectory() as name:
        corpora = write_corpora(articles, Path(name))
        corpora |= write_annotated_corpora(arguments.data, Path(name))
        plain_seconds, plain_token_count = measure_reading(corpora["plain.txt"])
        plain_bytes = (Path(name) / "plain.txt").stat().st_size
        print("corpus\tseconds\ttokens\tratio per token\tratio per byte")
        for label, corpus in corpora.items():
            seconds, token_count = measure_reading(corpus)
            byte_count = corpus.stat().st_size if isinstance(corpus, Path) else plain_bytes
            token_ratio = seconds / plain_seconds * plain_token_count / token_count
            byte_ratio = seconds / plain_seconds * plain_bytes / byte_count
            print(f"{label}\t{seconds:.3f}\t{token_count}\t{token_ratio:.2f}\t{byte_ratio:.2f}")


if __name__ == "__main__":
    main()
