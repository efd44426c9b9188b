"""Label plain text with a spaCy pipeline, as silver training data for the built-in parser.

Each line is a paragraph. It is split by synwalk's tokenizer, so the labels match synwalk's tokens.
"""

import argparse
import lzma
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import spacy
from examples import SILVER_ATTRIBUTES
from spacy.tokens import Doc

from synwalk.text.tokenizer import tokenize_text

MAX_VALUE_LENGTH = 40


def iter_paragraphs(paths: list[Path], max_token_count: int) -> Iterator[list[str]]:
    """Yield the tokens of each non-empty line, until `max_token_count` is reached."""
    token_count = 0
    for path in paths:
        open_file = lzma.open if path.suffix == ".xz" else open
        with open_file(path, "rt", encoding="utf-8") as lines:
            for tokens in filter(None, map(tokenize_text, lines)):
                yield tokens
                token_count += len(tokens)
                if token_count >= max_token_count:
                    return


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pipeline", help="a spaCy pipeline's name or directory")
    parser.add_argument("output", type=Path, help="the .npz file to write")
    parser.add_argument("text", type=Path, nargs="+")
    parser.add_argument("--tokens", type=int, default=10**9, help="the maximum token count")
    arguments = parser.parse_args()

    pipeline = spacy.load(arguments.pipeline, exclude=["lemmatizer"])
    paragraphs = iter_paragraphs(arguments.text, arguments.tokens)
    documents = pipeline.pipe((Doc(pipeline.vocab, tokens) for tokens in paragraphs), batch_size=64)
    attributes = [*SILVER_ATTRIBUTES, "HEAD", "SENT_START"]
    table = np.concatenate([document.to_array(attributes) for document in documents])
    columns = dict(zip(attributes, table.T, strict=True))
    arrays = {
        "head_offsets": columns["HEAD"].astype(np.int64).astype(np.int32),
        "starts_sentence": columns["SENT_START"] == 1,
    }
    for attribute in SILVER_ATTRIBUTES:
        string_keys, codes = np.unique(columns[attribute], return_inverse=True)
        values = [pipeline.vocab.strings[key][:MAX_VALUE_LENGTH] for key in string_keys.tolist()]
        arrays[attribute] = codes.astype(np.int32)
        arrays[f"{attribute}_values"] = np.array(values)
    np.savez_compressed(arguments.output, **arrays)


if __name__ == "__main__":
    main()
