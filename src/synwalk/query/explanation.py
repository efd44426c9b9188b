"""The parts from which a text's vector is built, and the source of each."""

import textwrap

import numpy as np

from synwalk.composition.document import DocumentMethod
from synwalk.composition.posterior import find_stored_pairs
from synwalk.composition.segmentation import TermMatches, TextStructure
from synwalk.composition.sequences import TokenPairs
from synwalk.model.pair_types import NO_PAIR, PAIR_TYPE_COUNT
from synwalk.query.batch import EncodedBatch, InferredWord
from synwalk.query.encoder import ResolvedCompositionOptions, TextEncoder
from synwalk.query.term_rankings import Phrase, describe_terms, list_relation_names
from synwalk.utils.arrays import Array
from synwalk.utils.table import Table

_LAST_FORMAT_WITH_PARSED_COUNTS = 2
_MAX_DOCUMENT_CHARACTERS = 60


class Explanation:
    """Describes how one text is embedded."""

    def __init__(
        self, encoder: TextEncoder, batch: EncodedBatch, options: ResolvedCompositionOptions
    ) -> None:
        """`batch` holds the one text."""
        self._data, self._composer = encoder.data, encoder.composer
        self._words, self._batch, self._options = encoder.vocabulary.words, batch, options
        self._token_ids = batch.sequences.token_ids
        self._is_document = bool(encoder.find_documents(batch, options)[0])

    def list_parts(self) -> Table[Phrase]:
        """Return the rows of `Model.explain`."""
        parts = Table[Phrase]()
        if not self._options.method.encodes_any_length:
            parts += self._describe_word() or self._describe_structure()
        parts += map(_describe_inferred_word, self._batch.inferred_words)
        if self._is_document:
            text = textwrap.shorten(
                self._batch.texts[0], _MAX_DOCUMENT_CHARACTERS, placeholder="..."
            )
            parts.append(Phrase(text, source=DocumentMethod.name))
        return parts

    def _describe_word(self) -> list[Phrase]:
        """Describe the text if it is one vocabulary word."""
        if len(self._token_ids) != 1 or (word_id := self._token_ids.item(0)) >= len(self._words):
            return []
        count = self._data.counts.item(word_id)
        return [Phrase(self._words[word_id], None, count or None, count, 1.0, source="word")]

    def _describe_structure(self) -> list[Phrase]:
        """Describe the text's terms and pairs, in reading order."""
        structure = self._analyze_text()
        matches, pairs = structure.matches, structure.pairs
        parts = self._describe_terms(matches.term_ids) + self._describe_pairs(structure)
        starts = np.concatenate([matches.starts, structure.unit_starts[pairs.first]])
        return [parts[row] for row in np.argsort(starts, kind="stable").tolist()]

    def _analyze_text(self) -> TextStructure:
        """Return the structure that `Composer.compose_texts` composes."""
        sequences, token_ids = self._batch.sequences, self._token_ids
        method, relation_id = self._options.method, self._options.relation_id
        start = np.zeros(1, np.int64)
        if method.uses_stored_terms:
            term_ids = self._composer.find_whole_terms(sequences, relation_id)
            if term_ids[0] >= 0:
                matches = TermMatches(start, sequences.lengths, term_ids)
                return TextStructure(matches, start, TokenPairs.create_empty())
        if sequences.is_phrase[0] and len(token_ids) == 2:
            pair_types = self._composer.infer_pair_types(token_ids[:1], token_ids[1:], relation_id)
            pairs = TokenPairs(start, start + 1, pair_types)
            return TextStructure(TermMatches.create_empty(), np.arange(2), pairs)
        return method.analyze_text(sequences, relation_id)

    def _describe_terms(self, term_ids: Array) -> list[Phrase]:
        return describe_terms(self._data.terms, self._words, term_ids)

    def _describe_pairs(self, structure: TextStructure) -> list[Phrase]:
        """Describe each pair of units. Only a pair of two vocabulary words has statistics."""
        data, unit_starts, unit_pairs = self._data, structure.unit_starts, structure.pairs
        unit_texts = [
            self._batch.format_tokens(token_ids.tolist(), self._words)
            for token_ids in np.split(self._token_ids, unit_starts[1:])
        ]
        unit_ids = self._token_ids[unit_starts]
        unit_ids[unit_starts.searchsorted(structure.matches.starts)] = len(self._words)
        pairs = unit_pairs.map_indices(unit_ids)
        term_ids = find_stored_pairs(data, pairs)
        stored_phrases = iter(self._describe_terms(term_ids[term_ids >= 0]))
        parsed_counts = data.pair_statistics.count_group_pairs(*pairs)
        associations = data.pair_statistics.compute_association(*pairs)
        has_association = np.maximum(pairs.first, pairs.second) < len(self._words)
        has_association &= (pairs.pair_types != NO_PAIR) & (pairs.pair_types < PAIR_TYPE_COUNT)
        format_version = data.metadata.format_version or _LAST_FORMAT_WITH_PARSED_COUNTS + 1
        if format_version > _LAST_FORMAT_WITH_PARSED_COUNTS:
            parsed_counts[:] = 0  # they are not literal counts

        phrases = []
        for row, relation in enumerate(list_relation_names(pairs.pair_types)):
            phrase = Phrase(
                f"{unit_texts[unit_pairs.first[row]]} {unit_texts[unit_pairs.second[row]]}",
                relation,
                occurrences=parsed_counts.item(row) or None,
                association=associations.item(row) if has_association[row] else None,
                source=self._options.method.name_pair_source(relation),
            )
            if term_ids[row] >= 0:
                phrase = self._add_stored_fields(phrase, next(stored_phrases))
            phrases.append(phrase)
        return phrases

    def _add_stored_fields(self, pair: Phrase, term: Phrase) -> Phrase:
        """Merge a pair with the stored term that it matches, which may be another inflection."""
        source = term.source if self._options.method.uses_stored_terms else pair.source
        if term.text == pair.text:
            return term._replace(relation=pair.relation, source=source)
        return pair._replace(
            evidence=term.evidence,
            observed_share=term.observed_share,
            literalness=term.literalness,
            source=source,
            derived_from=term.text,
        )


def _describe_inferred_word(word: InferredWord) -> Phrase:
    return Phrase(
        word.word, occurrences=word.occurrences, source=word.source, derived_from=word.spelling
    )
