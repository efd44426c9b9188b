"""The sets of words and terms that a search ranks, and the rows that a query excludes."""

from abc import ABC, abstractmethod
from functools import cached_property
from typing import NamedTuple

import numpy as np

from synwalk.composition.embedding_table import mask_content_words
from synwalk.composition.sequences import TokenSequences
from synwalk.model.data import ModelData
from synwalk.query.encoder import TextEncoder
from synwalk.query.vector_index import MatrixRows, Neighbour, ScoredRows, SearchRows, VectorIndex
from synwalk.utils.arrays import Array, compute_offsets
from synwalk.utils.table import Table

_MIN_STEM_LENGTH = 3


class QueryText(NamedTuple):
    """One text of a query, as far as it decides which answers are excluded."""

    text: str  # its tokens, joined by spaces
    word_ids: list[int]  # those of them that are in the vocabulary
    has_inferred_word: bool


class WordAndTermRows:
    """All word vectors, followed by the stored vectors of the most frequent terms."""

    def __init__(self, data: ModelData, word_rows: MatrixRows, term_count: int) -> None:
        self._data, self._word_rows, self._term_count = data, word_rows, term_count

    def __len__(self) -> int:
        return len(self._word_rows) + self._term_count

    def get_vectors(self, sorted_rows: Array) -> Array:
        word_count = len(self._word_rows)
        split = sorted_rows.searchsorted(word_count)
        term_ids = sorted_rows[split:] - word_count
        term_vectors = self._data.terms.get_vectors(term_ids, self._data.vectors)
        return np.concatenate([self._word_rows.get_vectors(sorted_rows[:split]), term_vectors])

    def compute_cosines(self, unit_queries: Array, out: Array) -> None:
        word_count = len(self._word_rows)
        word_dots = unit_queries @ self._data.vectors.T
        np.multiply(word_dots, self._word_rows.inverse_norms, out=out[:, :word_count])
        terms = self._data.terms
        out[:, word_count:] = terms.compute_cosines(unit_queries, word_dots, self._term_count)


class Candidates(ABC):
    """Possible answers: token sequences, each with a vector and a count.

    Attributes:
        index: Searches their vectors.
        counts: Their corpus counts; 0 or less where unknown.
    """

    def __init__(self, encoder: TextEncoder, rows: SearchRows, counts: Array) -> None:
        self._data, self._vocabulary = encoder.data, encoder.vocabulary
        self.index, self.counts = VectorIndex(rows), counts

    @property
    @abstractmethod
    def sequences(self) -> tuple[Array, Array]:
        """The candidates' concatenated token ids, and the offset of each candidate."""

    @abstractmethod
    def get_text(self, row: int) -> str: ...

    @abstractmethod
    def find_rows(self, query: QueryText) -> list[int]:
        """Return the row, if any, of the candidate that is the query itself."""

    @cached_property
    def is_word(self) -> Array:
        return np.diff(self.sequences[1]) == 1

    def make_neighbours(self, scored_rows: ScoredRows) -> Table[Neighbour]:
        neighbours = Table[Neighbour]()
        for row, score in scored_rows:
            count = self.counts.item(row)
            neighbours.append(Neighbour(self.get_text(row), score, count if count > 0 else None))
        return neighbours

    def find_sharing_rows(self, query: QueryText) -> list[Array]:
        """Return the rows that contain any of the query's words, in any inflected form."""
        lemma_ids = set(self._data.lemma_ids[query.word_ids].tolist())
        return [self._find_lemma_rows(lemma_id) for lemma_id in lemma_ids]

    def find_repeating_rows(self, query: QueryText) -> list[Array]:
        """Return the query's words, and the terms that repeat it, in any inflected form.

        A term repeats the query if it contains all of the query's content words, or if it has no
        other content word. Function words are recognized by their frequency.
        """
        word_rows = {word_id: self._find_form_rows(word_id) for word_id in set(query.word_ids)}
        if len(word_rows) <= 1:
            return list(word_rows.values())
        content_ids = [word_id for word_id in word_rows if self._is_content_word[word_id]]
        content_rows = [word_rows[word_id] for word_id in content_ids or word_rows]
        rows, shared_counts = np.unique(np.concatenate(content_rows), return_counts=True)
        required_counts = np.minimum(self._content_word_counts[rows], len(content_rows))
        own_words = [form_rows[self.is_word[form_rows]] for form_rows in word_rows.values()]
        return [*own_words, rows[shared_counts >= required_counts]]

    def _find_form_rows(self, word_id: int) -> Array:
        """Return the rows with the word's lemma, or that of its regular plural or singular.

        Lemmas are learnt from the vectors, and on a small corpus they miss many plurals.
        """
        word, word_ids = self._vocabulary.words[word_id], self._vocabulary.word_ids
        stem = word.removesuffix("s")
        forms = (word, stem, f"{stem}s") if len(stem) >= _MIN_STEM_LENGTH else (word,)
        lemma_ids = {
            self._data.lemma_ids.item(word_ids[form]) for form in forms if form in word_ids
        }
        return np.concatenate([self._find_lemma_rows(lemma_id) for lemma_id in lemma_ids])

    def _find_lemma_rows(self, lemma_id: int) -> Array:
        """Return the row of each occurrence of a lemma among the candidates' tokens."""
        offsets = self.sequences[1]
        token_indices = np.flatnonzero(self._token_lemma_ids == lemma_id).astype(offsets.dtype)
        return offsets.searchsorted(token_indices, "right") - 1

    @cached_property
    def _token_lemma_ids(self) -> Array:
        """The lemma of each token; -1 for an inferred word."""
        return np.append(self._data.lemma_ids, np.int32(-1)).take(self.sequences[0], mode="clip")

    @cached_property
    def _is_content_word(self) -> Array:
        return mask_content_words(self._data.counts)

    @cached_property
    def _content_word_counts(self) -> Array:
        token_ids, offsets = self.sequences
        is_content = self._is_content_word.take(token_ids, mode="clip")
        return np.diff(compute_offsets(is_content)[offsets])


class ModelCandidates(Candidates):
    """All the words, followed by the `term_count` most frequent listed terms."""

    def __init__(self, encoder: TextEncoder, rows: SearchRows, term_count: int) -> None:
        data = encoder.data
        term_counts = [data.terms.frequencies[:term_count]] if term_count else []
        super().__init__(encoder, rows, np.concatenate([data.counts, *term_counts]))
        self._words, self._term_count = encoder.vocabulary.words, term_count

    @cached_property
    def sequences(self) -> tuple[Array, Array]:
        word_ids = np.arange(len(self._words), dtype=np.int32)
        terms = self._data.terms
        term_offsets = terms.offsets[: self._term_count + 1]
        token_ids = np.concatenate([word_ids, terms.word_ids[: term_offsets[-1]]])
        return token_ids, np.concatenate([word_ids, len(word_ids) + term_offsets])

    def get_text(self, row: int) -> str:
        words = self._words
        if row < len(words):
            return words[row]
        return " ".join([words[index] for index in self._data.terms.get_word_ids(row - len(words))])

    def find_rows(self, query: QueryText) -> list[int]:
        if query.has_inferred_word:
            return []
        if len(query.word_ids) == 1:
            return query.word_ids
        term_id = self._data.terms.find_term(query.word_ids) if self._term_count else -1
        return [len(self._words) + term_id] if 0 <= term_id < self._term_count else []


class ListedCandidates(Candidates):
    """The entries of `among`."""

    def __init__(
        self,
        encoder: TextEncoder,
        texts: list[str],
        sequences: TokenSequences,
        vectors: Array,
        counts: Array,
    ) -> None:
        """`texts` are distinct, and the other arguments have one row for each."""
        super().__init__(encoder, MatrixRows(vectors), counts)
        self._texts, self._sequences = texts, sequences
        self._rows = {text: row for row, text in enumerate(texts)}

    @property
    def sequences(self) -> tuple[Array, Array]:
        return self._sequences.token_ids, self._sequences.offsets

    def get_text(self, row: int) -> str:
        return self._texts[row]

    def find_rows(self, query: QueryText) -> list[int]:
        return [self._rows[query.text]] if query.text in self._rows else []
