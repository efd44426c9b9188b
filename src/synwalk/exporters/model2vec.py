"""A model2vec directory: word vectors, and a tokenizer that finds each of those words."""

import json
import re
from collections.abc import Sequence
from typing import Any, BinaryIO

import numpy as np

from synwalk.errors import OptionError, emit_warning, make_missing_extra_error
from synwalk.exporters.base import ExportOptions, TableExporter
from synwalk.query.model import Model

_MODULES = [
    {"idx": 0, "name": "0", "path": ".", "type": "sentence_transformers.models.StaticEmbedding"}
]
_REPLACEMENTS = {"’": "'", "‐": "-", "‑": "-"}


class Model2VecExporter(TableExporter):
    file_names = ("model.safetensors", "tokenizer.json", "config.json", "modules.json")
    default_rows = "words"

    def __init__(self, model: Model, options: ExportOptions) -> None:
        if options.rows not in (None, "words"):
            raise OptionError('A model2vec directory holds only words. Use `rows="words"`.')
        super().__init__(model, options)
        emit_warning(
            "A model2vec directory has only words, and averages them: phrases lose their vectors."
        )

    def write_file(self, name: str, file: BinaryIO) -> None:
        if name == "model.safetensors":
            file.write(self._serialize_vectors())
            return
        content: Any = _MODULES
        if name == "tokenizer.json":
            content = _describe_tokenizer(self.model, self.table.texts)
        elif name == "config.json":
            content = {"model_type": "model2vec", "hidden_dim": self.model.dim, "normalize": False}
        file.write(json.dumps(content).encode())

    def _serialize_vectors(self) -> bytes:
        try:
            from safetensors.numpy import save
        except ImportError:
            raise make_missing_extra_error("model2vec needs safetensors", "model2vec") from None
        unknown_row = np.zeros_like(self.table.vectors[:1])
        return save({"embeddings": np.concatenate([unknown_row, self.table.vectors])})


def _describe_tokenizer(model: Model, words: Sequence[str]) -> dict[str, Any]:
    """Return `tokenizer.json` in version 1.0 of its format, which model2vec reads.

    It is not written by the tokenizers library, whose releases from 1.0 save a newer format.
    """
    unknown_token, known_words = "[UNK]", set(words)
    while unknown_token in known_words:
        unknown_token += "_"
    normalizers: list[dict[str, Any]] = [{"type": "NFC"}]
    normalizers += [
        {"type": "Replace", "pattern": {"String": old}, "content": new}
        for old, new in _REPLACEMENTS.items()
    ]
    if model.metadata.tokenizer.lowercase:
        normalizers.append({"type": "Lowercase"})
    return {
        "version": "1.0",
        "truncation": None,
        "padding": None,
        "added_tokens": [],
        "normalizer": {"type": "Sequence", "normalizers": normalizers},
        "pre_tokenizer": {
            "type": "Split",
            "pattern": {"Regex": _build_token_pattern(model, words)},
            "behavior": "Removed",
            "invert": True,
        },
        "post_processor": None,
        "decoder": None,
        "model": {
            "type": "WordLevel",
            "vocab": {word: row for row, word in enumerate([unknown_token, *words])},
            "unk_token": unknown_token,
        },
    }


def _build_token_pattern(model: Model, words: Sequence[str]) -> str:
    """Return a regular expression for tokens, derived from the vocabulary and the real tokenizer.

    A token is a vocabulary word with punctuation in it ("e-mail", "at&t"), or else a run of word
    characters. The model's tokenizer tells which words attach to a neighbour, as "n't" and "l'" do.
    """
    alternatives, clitics = [], []
    for word in sorted((word for word in words if not word.isalnum()), key=len, reverse=True):
        literal = re.escape(word)
        if "'" in word and model.split(f"do{word}") == ["do", word]:
            clitics.append(rf"{literal}(?!\w)")
        elif "'" in word and model.split(f"{word}eau") == [word, "eau"]:
            alternatives.append(literal)
        else:
            alternatives.append(rf"{literal}(?!\w)" if word[-1].isalnum() else literal)
    if clitics:
        alternatives += [*clitics, rf"\w+?(?={'|'.join(clitics)})"]
    return "|".join([*alternatives, r"\w+", r"\S"])
