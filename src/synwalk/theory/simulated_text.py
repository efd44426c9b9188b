"""The simulator's output, and its CoNLL-U form."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from synwalk.utils.arrays import Array, compute_offsets

_PLAIN, _ADJECTIVE, _SENTENCE_ROOT = range(3)
_TAG_BY_ROLE = ("NOUN", "ADJ", "NOUN")
_LINE_END_BY_ROLE = ("dep\t_\t_\n", "amod\t_\t_\n", "root\t_\t_\n\n")


@dataclass(frozen=True)
class SimulatedText:
    """Generated documents. A pair's other word directly precedes its root.

    Attributes:
        tokens: (tokens,) int32 word ids.
        documents: (documents + 1,) offsets into `tokens`.
        roots: (pairs,) the position of each pair's root in `tokens`.
    """

    tokens: Array
    documents: Array
    roots: Array


def concatenate_texts(texts: Sequence[SimulatedText]) -> SimulatedText:
    """Return the documents of one or more `texts`, in order."""
    starts = compute_offsets([len(text.tokens) for text in texts])[:-1]
    return SimulatedText(
        np.concatenate([text.tokens for text in texts]),
        compute_offsets(np.concatenate([np.diff(text.documents) for text in texts])),
        np.concatenate([text.roots + start for text, start in zip(texts, starts, strict=True)]),
    )


def format_conllu(text: SimulatedText) -> str:
    """Return one sentence per document. A pair is an `amod`; other words attach to the last."""
    lengths = np.diff(text.documents)
    token_ids = np.arange(len(text.tokens)) - np.repeat(text.documents[:-1], lengths) + 1
    heads = np.repeat(lengths, lengths)
    roles = np.full(len(token_ids), _PLAIN, np.int8)
    adjectives, last_tokens = text.roots - 1, text.documents[1:] - 1
    heads[adjectives], roles[adjectives] = token_ids[text.roots], _ADJECTIVE
    heads[last_tokens], roles[last_tokens] = 0, _SENTENCE_ROOT
    line_starts = ["", "# newdoc\n1", *map(str, range(2, lengths.max() + 1))]  # by token id
    columns = (column.tolist() for column in (token_ids, text.tokens, heads, roles))
    return "".join(
        f"{line_starts[token_id]}\tw{word_id}\t_\t{_TAG_BY_ROLE[role]}\t_\t_\t{head}\t"
        f"{_LINE_END_BY_ROLE[role]}"
        for token_id, word_id, head, role in zip(*columns, strict=True)
    )
