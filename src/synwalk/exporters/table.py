"""A model's words and phrases as plain rows, for formats that cannot compose."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import orjson

from synwalk.errors import OptionError
from synwalk.query.model import Model
from synwalk.utils.arrays import Array


@dataclass(frozen=True)
class ExportTable:
    """Words by falling count, then phrases by falling count.

    Attributes:
        texts: Each row's text.
        relations: A two-word phrase's relation; None for a word or a longer term.
        counts: (rows,) corpus counts.
        vectors: (rows, dim) float32.
    """

    texts: list[str]
    relations: list[str | None]
    counts: Array
    vectors: Array

    def __len__(self) -> int:
        return len(self.texts)


def select_table(model: Model, rows: str, min_count: int | None, limit: int | None) -> ExportTable:
    """Return the model's "words", "phrases" or "both"; with `limit`, the most frequent only."""
    word_count = len(model)
    texts, counts = list(model.words), model.counts
    relations: list[str | None] = [None] * word_count
    if rows == "phrases" or (rows == "both" and model.has_phrases):
        phrase_texts, phrase_relations, phrase_counts = model.phrase_list(min_count)
        texts += phrase_texts
        relations += phrase_relations
        counts = np.concatenate([counts, phrase_counts])
    selected = np.flatnonzero(counts >= (min_count or 0))
    if rows == "phrases":
        selected = selected[selected >= word_count]
    if limit is not None:
        selected = np.sort(selected[np.argsort(-counts[selected], kind="stable")[:limit]])
    if not len(selected):
        raise OptionError("There is nothing to export: no row is so frequent. Lower `min_count`.")
    if len(selected) == len(texts) == word_count:
        return ExportTable(texts, relations, counts, model.vectors)
    texts = [texts[row] for row in selected.tolist()]
    relations = [relations[row] for row in selected.tolist()]
    word_ids = selected[selected < word_count]
    vectors = np.concatenate([model.vectors[word_ids], model.embed(texts[len(word_ids) :])])
    return ExportTable(texts, relations, counts[selected], vectors)


def make_unique_keys(texts: Sequence[str]) -> list[str]:
    """Return distinct keys without spaces, such as "civil_war".

    A word that is already spelled like a phrase's key keeps it, and the phrase gets more
    underscores.
    """
    split_texts = [text.split() if " " in text else [text] for text in texts]
    keys = ["_".join(words) for words in split_texts]
    if len(set(keys)) == len(keys):
        return keys
    used_keys = {words[0] for words in split_texts if len(words) == 1}
    for row, words in enumerate(split_texts):
        if len(words) > 1:
            separator = "_"
            while separator.join(words) in used_keys:
                separator += "_"
            keys[row] = separator.join(words)
            used_keys.add(keys[row])
    return keys


def format_vectors(vectors: Array, separator: bytes) -> list[bytes]:
    """Return each row as the shortest text that parses back to the same floats."""
    text = orjson.dumps(np.ascontiguousarray(vectors), option=orjson.OPT_SERIALIZE_NUMPY)
    return text[2:-2].replace(b",", separator).split(b"]" + separator + b"[")
