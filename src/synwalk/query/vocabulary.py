"""Tokenization of queries by the rules that the model was trained with."""

import itertools
import re
from contextlib import suppress
from functools import cached_property
from typing import NoReturn

from synwalk.corpus.readers.markup import render_html_fragment
from synwalk.errors import UnknownWordError
from synwalk.model.data import ModelData
from synwalk.query.inputs import check_text
from synwalk.subwords.inference import VectorInferrer
from synwalk.text.normalizer import TokenNormalizer
from synwalk.text.privacy import is_identifier
from synwalk.utils.arrays import unpack_strings

_HYPHENS = "-‐‑"
_JOINERS = frozenset(_HYPHENS + "\"'‘’“”«»")  # punctuation that does not end a phrase
_BLANK_LINE = re.compile(r"\n\s*\n|\u2029")
_FIRST_HTML_RENDERING_VERSION = 3  # of the tokenizer; earlier corpora kept their markup
_MAX_ENTRY_WORDS = 8
_MAX_PHRASE_CHARACTERS = 100

type Tokens = list[str | None]
"""Normalized words, with None for punctuation that ends a phrase."""


class QueryVocabulary:
    """A model's words, and the tokenizer that maps query text to them."""

    def __init__(self, data: ModelData) -> None:
        self._data = data
        self.normalizer = TokenNormalizer.from_metadata(data.metadata.tokenizer)
        self._first_query: str | None = None
        is_trained = data.metadata.corpus is not None
        self._renders_html = is_trained and self.normalizer.version >= _FIRST_HTML_RENDERING_VERSION

    @cached_property
    def words(self) -> tuple[str, ...]:
        return tuple(unpack_strings(self._data.packed_words))

    @cached_property
    def word_ids(self) -> dict[str, int]:
        return dict(zip(self.words, range(len(self.words)), strict=True))

    @cached_property
    def inferrer(self) -> VectorInferrer:
        return VectorInferrer(self._data, self.words)

    @cached_property
    def entry_separators(self) -> str:
        """The characters that join the words of this vocabulary's multi-word entries.

        CoNLL-U words may contain spaces. Vector files join phrases with underscores, which a model
        with terms of its own does not need.
        """
        packed_words = self._data.packed_words.tobytes()
        is_vector_file = self._data.metadata.word_model == "pretrained" and not self._data.terms
        candidates = " _" if is_vector_file else " "
        return "".join(mark for mark in candidates if mark.encode() in packed_words)

    def find_plain_word_ids(self, text: str) -> tuple[int, ...] | None:
        """Return the ids of a phrase that has only vocabulary words and no punctuation."""
        if self._first_query in (None, text) and "word_ids" not in vars(self):
            self._first_query = text
            with suppress(ValueError):  # one scan costs a tenth of building `word_ids`
                return (self.words.index(text),)
        word_ids = self.word_ids
        if text in word_ids:
            return (word_ids[text],)
        try:
            if not self.entry_separators:
                return tuple([word_ids[word] for word in text.split(" ")])
        except KeyError:
            pass
        if len(text) > _MAX_PHRASE_CHARACTERS:
            return None
        token_ids = [word_ids.get(token or "", -1) for token in self.tokenize_text(text)]
        return None if -1 in token_ids else tuple(token_ids)

    def split_text(self, text: str) -> list[str]:
        """Return the words of `text` as the vocabulary spells them, whether or not it has them."""
        check_text(text)
        return [token for token in self.tokenize_text(text) if token]

    def tokenize_text(self, text: str) -> Tokens:
        if text in self.word_ids:
            return [text]
        tokens = [
            token for chunk in self.split_chunks(text) for token in self.tokenize_chunk(chunk)
        ]
        return self._merge_entries(tokens) if self.entry_separators else tokens

    def split_chunks(self, text: str) -> list[str]:
        """Split at white space, which no tokenizer rule looks past. A blank line ends a phrase."""
        if self._renders_html and ("<" in text or "&" in text):
            text = render_html_fragment(text)
        return (text if text.isprintable() else _BLANK_LINE.sub(" ; ", text)).split()

    def tokenize_chunk(self, chunk: str) -> Tokens:
        """Tokenize text without white space.

        A chunk that the vocabulary has whole stays whole, since a pre-tokenized corpus may have
        kept "peut-être" in one piece.
        """
        if chunk in self.word_ids:
            return [chunk]
        if not chunk.strip(_HYPHENS):  # a dash
            return [None]
        normalizer = self.normalizer
        whole_word = normalizer.normalize_token(normalizer.normalize_text(chunk))
        is_whole_known = whole_word in self.word_ids
        if is_whole_known and not chunk.endswith("."):
            return [whole_word]
        pieces = [piece for piece in normalizer.tokenize_text(chunk) if piece not in _JOINERS]
        tokens = normalizer.normalize_tokens(pieces)
        return [whole_word] if is_whole_known and tokens != [whole_word, None] else tokens

    def find_word_id(self, text: str) -> int | None:
        """Return the id of a text that is exactly one vocabulary word."""
        words = self.split_text(text)
        return self.word_ids.get(words[0]) if len(words) == 1 else None

    def raise_unknown_word(self, word: str, suggest_inference: bool = False) -> NoReturn:
        """Raise the UnknownWordError that says why `word` is not in the vocabulary."""
        if self.normalizer.is_stop_word(word):
            message = f"{word!r} is a stop word: this model was trained without it."
            raise UnknownWordError(message, word, "stop word")
        metadata, count = self._data.metadata, self.inferrer.get_rare_count(word)
        is_frequent = not metadata.min_count or (count or 0) >= metadata.min_count
        if metadata.word_model == "pretrained" and is_frequent:
            reason, message = "not in the vector file", f"{word!r} is not in the vector file."
        elif count:
            reason = "too rare"
            message = (
                f"{word!r} is too rare: it occurs {count:,} time(s) in the corpus, "
                f"and `min_count` was {metadata.min_count:,}."
            )
        elif is_identifier(word):
            reason = "never seen"
            message = f"{word!r} was never seen in the corpus, or is a rare identifier."
        else:
            reason, message = "never seen", f"{word!r} was never seen in the corpus, or only once."
        if suggestions := self.inferrer.suggest_spellings(word):
            message += f" Close spellings: {', '.join(suggestions)}."
        if suggest_inference and self.inferrer.infer_vectors([word]).sources[0]:
            message += ' Pass `unknown="infer"` to infer a vector for it.'
        raise UnknownWordError(message, word, reason, suggestions)

    def _merge_entries(self, tokens: Tokens) -> Tokens:
        """Replace each run of words that spells a multi-word entry with that entry."""
        merged: Tokens = []
        start = 0
        while start < len(tokens):
            entry, length = self._match_entry(tokens[start : start + _MAX_ENTRY_WORDS])
            merged.append(entry)
            start += length
        return merged

    def _match_entry(self, tokens: Tokens) -> tuple[str | None, int]:
        """Return the longest entry that `tokens` begin with (or the first token) and its length."""
        words = list(itertools.takewhile(bool, tokens))
        for length in range(len(words), 1, -1):
            for separator in self.entry_separators:
                spelling = separator.join(words[:length])  # type: ignore[arg-type]
                entry = self._entry_aliases.get(spelling, spelling)
                if entry in self.word_ids:
                    return entry, length
        return tokens[0], 1

    @cached_property
    def _entry_aliases(self) -> dict[str, str]:
        """The entries with spaces that the tokenizer splits further, by tokenized spelling."""
        aliases = {}
        for entry in self.words if " " in self.entry_separators else ():
            if " " in entry and not entry.replace(" ", "").isalpha():
                tokens = [token for chunk in entry.split() for token in self.tokenize_chunk(chunk)]
                aliases[" ".join(token or "" for token in tokens)] = entry
        return {
            spelling: entry for spelling, entry in aliases.items() if spelling not in self.word_ids
        }
