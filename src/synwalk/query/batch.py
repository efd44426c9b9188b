"""Conversion of a batch of texts to token ids, under a policy for unknown words."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import chain
from typing import NamedTuple

import numpy as np

from synwalk.composition.embedding_table import EmbeddingTable
from synwalk.composition.sequences import BOUNDARY_GAP, TokenSequences
from synwalk.errors import QueryError, emit_warning
from synwalk.query.vocabulary import QueryVocabulary, Tokens
from synwalk.utils.arrays import Array, compute_offsets

UNKNOWN_POLICIES = ("error", "skip", "infer", "zero")

_BOUNDARY = -1
_SKIPPED = -2
_MAX_SHORT_TEXT_WORDS = 2
_RARE_WORD_SOURCE = "rare word"
_MAX_EXAMPLES = 5


class InferredWord(NamedTuple):
    """An out-of-vocabulary word that has a vector."""

    word: str
    source: str  # "rare word", "spelling" or "subwords"
    spelling: str | None  # the vocabulary word whose vector it has
    occurrences: int | None


class EncodedBatch(NamedTuple):
    """Tokenized texts.

    Attributes:
        sequences: The token ids of each text. Skipped words are left out.
        table: The tokens' vectors.
        texts: The texts themselves.
        inferred_words: The words of the ids from the vocabulary's size on.
    """

    sequences: TokenSequences
    table: EmbeddingTable
    texts: Sequence[str]
    inferred_words: Sequence[InferredWord] = ()

    @property
    def text_count(self) -> int:
        return self.sequences.sequence_count

    def format_tokens(self, token_ids: Iterable[int], words: Sequence[str]) -> str:
        """Return the text of some tokens. `words` is the vocabulary."""
        return " ".join(
            words[token_id]
            if token_id < len(words)
            else self.inferred_words[token_id - len(words)].word
            for token_id in token_ids
        )


class _ChunkCodes(dict[str, list[int]]):
    """Codes of whitespace-delimited chunks, so that each distinct chunk is tokenized once.

    A code is a word id or `_BOUNDARY`. Out-of-vocabulary words are numbered on from the vocabulary.
    """

    def __init__(self, vocabulary: QueryVocabulary) -> None:
        self._vocabulary = vocabulary
        self.unknown_codes: dict[str, int] = {}

    def __missing__(self, chunk: str) -> list[int]:
        codes = self[chunk] = self._encode_tokens(self._vocabulary.tokenize_chunk(chunk))
        return codes

    def encode_text(self, text: str) -> Iterable[int]:
        vocabulary = self._vocabulary
        if vocabulary.entry_separators:  # an entry may span chunks
            return self._encode_tokens(vocabulary.tokenize_text(text))
        return chain.from_iterable(map(self.__getitem__, vocabulary.split_chunks(text)))

    def _encode_tokens(self, tokens: Tokens) -> list[int]:
        return [self._encode_word(token) if token else _BOUNDARY for token in tokens]

    def _encode_word(self, word: str) -> int:
        word_id = self._vocabulary.word_ids.get(word)
        if word_id is not None:
            return word_id
        next_code = len(self._vocabulary.words) + len(self.unknown_codes)
        return self.unknown_codes.setdefault(word, next_code)


class BatchTokenizer:
    """Tokenizes texts, and infers, skips or refuses the words that are not in the vocabulary."""

    def __init__(
        self, vocabulary: QueryVocabulary, table: EmbeddingTable, infers_by_default: bool
    ) -> None:
        """`infers_by_default` applies to texts of more than two words."""
        self._vocabulary, self._table = vocabulary, table
        self._infers_by_default = infers_by_default

    def encode_texts(
        self, texts: Sequence[str], unknown: str | None, allow_empty: bool = False
    ) -> EncodedBatch:
        """Tokenize `texts`. A blank one becomes an empty sequence.

        Args:
            texts: The strings.
            unknown: One of `UNKNOWN_POLICIES`, or None to choose by each text's length.
            allow_empty: Whether a text may be left without tokens. Skipping is then silent.

        Raises:
            UnknownWordError: A word has no vector, and may not be skipped.
            QueryError: A text has only punctuation.
        """
        word_ids = self._vocabulary.word_ids
        with suppress(KeyError):
            token_ids = np.array([word_ids[text] for text in texts], np.int32)
            sequences = TokenSequences.from_phrases(token_ids, np.arange(len(texts) + 1))
            return EncodedBatch(sequences, self._table, texts)

        chunk_codes, code_list, text_ends = _ChunkCodes(self._vocabulary), list[int](), []
        for text in texts:
            code_list.extend(chunk_codes.encode_text(text))
            code_list.append(_BOUNDARY)
            text_ends.append(len(code_list))
        codes, text_offsets = np.array(code_list, np.int32), np.array([0, *text_ends])
        word_counts = np.add.reduceat(codes >= 0, text_offsets[:-1], dtype=np.int64)
        token_ids, table, inferred_words = codes, self._table, list[InferredWord]()
        if chunk_codes.unknown_codes:
            may_infer = np.full(len(texts), unknown == "infer")
            if unknown is None and self._infers_by_default:
                may_infer = word_counts > _MAX_SHORT_TEXT_WORDS
            unknown_words = list(chunk_codes.unknown_codes)
            token_ids, table, inferred_words = self._resolve_unknown_words(
                codes, unknown_words, may_infer.repeat(np.diff(text_offsets))
            )

        is_token = token_ids >= 0
        lengths = np.add.reduceat(is_token, text_offsets[:-1], dtype=np.int64)
        if len(skipped_indices := np.flatnonzero(token_ids == _SKIPPED)):
            skipped_rows = text_offsets.searchsorted(skipped_indices, "right") - 1
            skipped_codes = codes[skipped_indices] - len(word_ids)
            skipped_words = np.array(list(chunk_codes.unknown_codes), object)[skipped_codes]
            self._check_skipped_words(
                skipped_words, skipped_rows, word_counts, lengths, unknown, allow_empty
            )
        for row in np.flatnonzero(word_counts == 0).tolist():
            if texts[row].strip() and not allow_empty:
                raise QueryError(f"The query {texts[row][:50]!r} has no words.")

        positions = np.cumsum(np.where(codes == _BOUNDARY, BOUNDARY_GAP - 1, 1))[is_token]
        offsets = compute_offsets(lengths)
        is_phrase = (lengths == word_counts) & (lengths > 0)
        spans = positions[offsets[1:][is_phrase] - 1] - positions[offsets[:-1][is_phrase]]
        is_phrase[is_phrase] = spans == lengths[is_phrase] - 1
        sequences = TokenSequences(token_ids[is_token], offsets, positions, is_phrase)
        return EncodedBatch(sequences, table, texts, inferred_words)

    def _resolve_unknown_words(
        self, codes: Array, unknown_words: list[str], may_infer: Array
    ) -> tuple[Array, EmbeddingTable, list[InferredWord]]:
        """Give vectors to the out-of-vocabulary words that can have one.

        A rare word that the model stores always has its vector. Other words are inferred only at
        the indices where `may_infer` is true.

        Returns:
            `codes` with a token id or `_SKIPPED` for each out-of-vocabulary word; the table that
            has those ids; and their words.
        """
        vocabulary, first_id = self._vocabulary, len(self._vocabulary.words)
        indices = np.flatnonzero(codes >= first_id)
        word_rows, may_infer = codes[indices] - first_id, may_infer[indices]
        inferable_rows = set(word_rows[may_infer].tolist())
        requested_rows = [
            row
            for row, word in enumerate(unknown_words)
            if (row in inferable_rows or vocabulary.inferrer.get_rare_count(word))
            and not vocabulary.normalizer.is_stop_word(word)
        ]
        inferred = vocabulary.inferrer.infer_vectors([unknown_words[row] for row in requested_rows])
        new_ids = np.full(len(unknown_words), _SKIPPED, np.int32)
        is_rare_word = np.zeros(len(unknown_words), bool)
        inferred_words: list[InferredWord] = []
        columns = requested_rows, inferred.sources, inferred.spellings, inferred.counts
        for row, source, spelling, count in zip(*columns, strict=True):
            if source:
                new_ids[row] = first_id + len(inferred_words)
                is_rare_word[row] = source == _RARE_WORD_SOURCE
                inferred_words.append(InferredWord(unknown_words[row], source, spelling, count))
        token_ids = codes.copy()
        has_vector = may_infer | is_rare_word[word_rows]
        token_ids[indices] = np.where(has_vector, new_ids[word_rows], _SKIPPED)
        table = self._table.append_rows(inferred.vectors[new_ids[requested_rows] >= 0])
        return token_ids, table, inferred_words

    def _check_skipped_words(
        self,
        words: Array,
        rows: Array,
        word_counts: Array,
        lengths: Array,
        unknown: str | None,
        allow_empty: bool,
    ) -> None:
        """Raise for the first word that may not be skipped, or else report the coverage.

        Args:
            words: Each occurrence of a word without a vector.
            rows: The index of each occurrence's text.
            word_counts: (texts,) the words of each text.
            lengths: (texts,) those of them that have a vector.
            unknown: The policy.
            allow_empty: Whether a text may be left without tokens.
        """
        is_automatic = unknown in (None, "infer") and not allow_empty
        is_refused = np.full(len(rows), unknown == "error")
        if not allow_empty:
            is_refused |= lengths[rows] == 0
        if is_automatic:
            is_refused |= word_counts[rows] <= _MAX_SHORT_TEXT_WORDS
        if is_refused.any():
            self._vocabulary.raise_unknown_word(words[is_refused.argmax()], unknown != "infer")
        if is_automatic:
            word_count = int(word_counts.sum())
            examples = list(dict.fromkeys(words.tolist()))[:_MAX_EXAMPLES]
            emit_warning(
                f"Coverage {1 - len(words) / word_count:.0%}: skipped {len(words):,} of "
                f"{word_count:,} words that have no vector ({', '.join(examples)})."
            )
