"""Find the literal, gapped and inflected occurrences of any token sequence."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from synwalk.analysis.occurrence_index import OccurrenceIndex
from synwalk.analysis.token_stream import BOUNDARY_ID, normalize_keys
from synwalk.errors import QueryError
from synwalk.query.model import Model
from synwalk.text.normalizer import TokenNormalizer
from synwalk.utils.arrays import Array, find_run_offsets

type Form = Literal["literal", "gapped", "inflected"]
FORMS: tuple[Form, ...] = ("literal", "gapped", "inflected")

_ABSENT_ID = -2  # a query token that the corpus does not contain


class Query(NamedTuple):
    """A tokenized query: the id of each token, and whether it is a word or punctuation."""

    text: str
    token_ids: list[int]
    is_word: list[bool]


class Matches(NamedTuple):
    """The positions of each occurrence's first and last token, in corpus order."""

    first: Array
    last: Array

    def select_rows(self, rows: Array) -> "Matches":
        """Return the occurrences at `rows`, which are indices or a mask."""
        return Matches(self.first[rows], self.last[rows])


class DocumentMatches(NamedTuple):
    """Occurrences grouped by document: row r owns `counts[r]` matches from `starts[r]`."""

    matches: Matches
    documents: Array
    starts: Array
    counts: Array

    def select_rows(self, rows: Array) -> "DocumentMatches":
        """Return the documents at `rows`, which are indices or a mask."""
        return DocumentMatches(
            self.matches, self.documents[rows], self.starts[rows], self.counts[rows]
        )


class Matcher:
    """Matches queries against the corpus, tokenizing them by the model's rules.

    Args:
        index: The corpus's index.
        model: Supplies the words and their lemmas.
        normalizer: The rules by which the corpus was tokenized.
        vocabulary_size: The number of the model's words that come from the corpus.
    """

    def __init__(
        self,
        index: OccurrenceIndex,
        model: Model,
        normalizer: TokenNormalizer,
        vocabulary_size: int,
    ) -> None:
        self._index, self._normalizer = index, normalizer
        self.vocabulary_size = vocabulary_size
        self._word_ids = dict(zip(model.words, range(vocabulary_size), strict=False))
        self._lemma_ids = model.families[:vocabulary_size]

    def encode_query(self, text: str) -> Query:
        """Tokenize `text`, keeping its punctuation and the words that the model lacks.

        Raises:
            QueryError: `text` is not a string, or contains no word.
        """
        if not isinstance(text, str):
            raise QueryError(f"`text` must be a string; got {type(text).__name__}.")
        chunks = [text] if text in self._word_ids else self._normalizer.normalize_text(text).split()
        tokens = [token for chunk in chunks for token in self._tokenize_chunk(chunk)]
        is_word = [word is not None for word in self._normalizer.normalize_tokens(tokens)]
        if not any(is_word):
            raise QueryError(f"The query {text[:50]!r} has no words.")
        return Query(text, [self._get_token_id(token) for token in tokens], is_word)

    def find_matches(self, query: Query, form: Form = "literal") -> Matches:
        """Return the occurrences of one form. The three forms are disjoint.

        A literal occurrence is consecutive tokens equal to the query's. A gapped one is a parsed
        pair of a two-word query's words that are not adjacent. An inflected one is either of those
        with at least one word replaced by another form of its lemma.
        """
        exact_ids = [np.array([token_id]) for token_id in query.token_ids]
        if form == "literal":
            return self._find_sequences(exact_ids, query.is_word)
        if form == "gapped":
            return self._find_gapped_pairs(exact_ids)
        form_ids = [self._get_forms(token_id) for token_id in query.token_ids]
        sequences, pairs = (
            self._find_sequences(form_ids, query.is_word),
            self._find_gapped_pairs(form_ids),
        )
        is_literal = np.isin(sequences.first, self.find_matches(query).first, assume_unique=True)
        token_ids = self._index.stream.token_ids
        is_gapped = (token_ids[pairs.first] == query.token_ids[0]) & (
            token_ids[pairs.last] == query.token_ids[-1]
        )
        return _merge_matches([sequences.select_rows(~is_literal), pairs.select_rows(~is_gapped)])

    def group_by_document(self, matches: Matches) -> DocumentMatches:
        """Return `matches` with a row for each document that contains any."""
        document_offsets = self._index.stream.document_offsets
        if len(matches.first) > len(document_offsets):  # search for the fewer values
            offsets = np.searchsorted(matches.first, document_offsets)
            documents = np.flatnonzero(counts := np.diff(offsets))
            return DocumentMatches(matches, documents, offsets[documents], counts[documents])
        documents = self._index.get_documents(matches.first)
        offsets = find_run_offsets(documents)
        return DocumentMatches(matches, documents[offsets[:-1]], offsets[:-1], np.diff(offsets))

    def _tokenize_chunk(self, chunk: str) -> list[str]:
        """Split text without white space, unless a pre-tokenized corpus has it as one token."""
        tokens = self._normalizer.tokenize_text(chunk)
        if len(tokens) > 1 and not chunk.endswith(".") and self._get_token_id(chunk) != _ABSENT_ID:
            return [chunk]
        return tokens

    def _get_token_id(self, token: str) -> int:
        (key,) = normalize_keys([token], self._normalizer)
        token_id = self._word_ids.get(key)
        if token_id is None:
            token_id = self._index.find_extra_token(key)
        return _ABSENT_ID if token_id is None else token_id

    def _get_forms(self, token_id: int) -> Array:
        """Return the ids of all forms of a token's lemma."""
        if 0 <= token_id < self.vocabulary_size:
            return np.flatnonzero(self._lemma_ids == self._lemma_ids[token_id])
        return np.array([token_id])

    def _get_positions(self, token_ids: Array) -> Array:
        parts = [self._index.get_positions(token_id) for token_id in token_ids.tolist()]
        return parts[0] if len(parts) == 1 else np.sort(np.concatenate(parts))

    def _find_sequences(self, slots: Sequence[Array], is_word: Sequence[bool]) -> Matches:
        """Return the runs of tokens whose i-th id is in `slots[i]`, extending the rarest slot."""
        index = self._index
        slot_counts = [sum(map(index.count_token, token_ids.tolist())) for token_ids in slots]
        rarest = int(np.argmin(slot_counts))
        first = last = self._get_positions(slots[rarest])
        for slot in range(rarest + 1, len(slots)):
            last = self._advance_positions(last, 1, skip_boundaries=not is_word[slot - 1])
            is_match = _is_among(index.stream.token_ids.take(last, mode="clip"), slots[slot])
            first, last = first[is_match], last[is_match]
        for slot in reversed(range(rarest)):
            first = self._advance_positions(first, -1, skip_boundaries=not is_word[slot])
            is_match = _is_among(index.stream.token_ids.take(first, mode="clip"), slots[slot])
            first, last = first[is_match], last[is_match]
        matches = Matches(first, last)
        if all(is_word):
            return matches
        return matches.select_rows(index.get_documents(first) == index.get_documents(last))

    def _advance_positions(self, positions: Array, step: int, *, skip_boundaries: bool) -> Array:
        """Move by one token. A match continues into a new sentence only after punctuation."""
        positions = positions + step
        if skip_boundaries:
            for _ in range(2):  # two boundaries are adjacent where shards meet
                positions[
                    self._index.stream.token_ids.take(positions, mode="clip") == BOUNDARY_ID
                ] += step
        return positions

    def _find_gapped_pairs(self, slots: Sequence[Array]) -> Matches:
        """Return the non-adjacent parsed pairs whose two ids are in the two `slots`, in order."""
        index = self._index
        parts = [Matches(index.stream.boundaries[:0], index.stream.boundaries[:0])]
        if len(slots) == 2:
            for direction in (1, -1):
                dependent_ids, head_ids = slots[::direction]
                dependents = self._get_positions(dependent_ids)
                dependents = dependents[direction * index.head_offsets[dependents] > 1]
                heads = dependents + index.head_offsets[dependents]
                pairs = Matches(np.minimum(dependents, heads), np.maximum(dependents, heads))
                parts.append(pairs.select_rows(_is_among(index.stream.token_ids[heads], head_ids)))
        return _merge_matches(parts)


def _is_among(token_ids: Array, allowed_ids: Array) -> Array:
    mask: Array = token_ids == allowed_ids[0]
    for allowed_id in allowed_ids[1:]:
        mask |= token_ids == allowed_id
    return mask


def _merge_matches(parts: Sequence[Matches]) -> Matches:
    merged = Matches(*map(np.concatenate, zip(*parts, strict=True)))
    return merged.select_rows(np.argsort(merged.first, kind="stable"))
