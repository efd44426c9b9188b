"""The parser's training examples, from gold trees and from the output of label_text.py."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from synwalk.corpus.readers.conllu import read_treebank
from synwalk.text.normalizer import MAX_WORD_LENGTH
from synwalk.text.relations import NO_RELATION, RELATION_NAMES, get_relation_index
from synwalk.utils.arrays import Array, compute_offsets

SILVER_ATTRIBUTES = ("ORTH", "POS", "TAG", "DEP", "ENT_TYPE")

ADJECTIVE_NOUN = RELATION_NAMES.index("adjective-noun")
NOUN_NOUN = RELATION_NAMES.index("noun-noun")
SUBJECT_VERB = RELATION_NAMES.index("subject-verb")


@dataclass(frozen=True)
class Examples:
    """Concatenated sentences. Tags and labels are the targets of auxiliary tasks.

    Attributes:
        types: The distinct tokens.
        tokens: The type id of each token.
        sentence_offsets: The start of each sentence, followed by the number of tokens.
        relations: Each token's relation index, or `NO_RELATION`.
        head_offsets: The position of its head, minus its own.
        tag_ids: Its part-of-speech tag.
        label_ids: Its dependency label.
    """

    types: list[str]
    tokens: Array
    sentence_offsets: Array
    relations: Array
    head_offsets: Array
    tag_ids: Array
    label_ids: Array


class CategoricalColumn(NamedTuple):
    """One string attribute of every token."""

    values: Array  # sorted
    codes: Array

    def match_values(self, *values: str) -> Array:
        """Return, for each token, whether its attribute is one of `values`."""
        return np.isin(self.values, values)[self.codes]


def read_gold_examples(path: Path) -> Examples:
    """Read a CoNLL-U treebank."""
    sentences = list(read_treebank(path))
    forms, tags, labels, relations, head_offsets = [], [], [], [], []
    for sentence in sentences:
        forms += [form[:MAX_WORD_LENGTH] for form in sentence.forms]
        tags += sentence.tags
        labels += sentence.labels
        for index, head in enumerate(sentence.heads):
            arc = sentence.labels[index], sentence.tags[head], sentence.tags[index]
            relations.append(get_relation_index(*arc))
            head_offsets.append(head - index)
    types, tokens = np.unique(forms, return_inverse=True)
    return Examples(
        types=types.tolist(),
        tokens=tokens,
        sentence_offsets=compute_offsets([len(sentence.forms) for sentence in sentences]),
        relations=np.array(relations),
        head_offsets=np.array(head_offsets),
        tag_ids=np.unique(tags, return_inverse=True)[1],
        label_ids=np.unique(labels, return_inverse=True)[1],
    )


def read_silver_examples(paths: list[Path]) -> Examples:
    """Read spaCy's labels, converted to Universal Dependencies where our relations differ."""
    archives = [np.load(path) for path in paths]
    columns = {attribute: merge_column(archives, attribute) for attribute in SILVER_ATTRIBUTES}
    head_offsets = np.concatenate([archive["head_offsets"] for archive in archives])
    starts_sentence = np.concatenate([archive["starts_sentence"] for archive in archives])
    head_positions = np.arange(len(head_offsets)) + head_offsets
    tags, labels = columns["POS"], columns["DEP"]
    lookup_relations = np.vectorize(get_relation_index, otypes=[int])
    relation_table = lookup_relations(*np.ix_(labels.values, tags.values, tags.values))
    relations = relation_table[labels.codes, tags.codes[head_positions], tags.codes]
    convert_relations(relations, columns, head_positions)
    return Examples(
        types=columns["ORTH"].values.tolist(),
        tokens=columns["ORTH"].codes,
        sentence_offsets=np.append(np.flatnonzero(starts_sentence), len(starts_sentence)),
        relations=relations,
        head_offsets=head_offsets,
        tag_ids=columns["TAG"].codes,
        label_ids=labels.codes,
    )


def merge_column(archives: list[Any], attribute: str) -> CategoricalColumn:
    """Concatenate one attribute of several files, which each have their own codes."""
    values_by_file = [archive[f"{attribute}_values"] for archive in archives]
    values = np.unique(np.concatenate(values_by_file))
    codes = [
        np.searchsorted(values, file_values).astype(np.int32)[archive[attribute]]
        for file_values, archive in zip(values_by_file, archives, strict=True)
    ]
    return CategoricalColumn(values, np.concatenate(codes))


def convert_relations(
    relations: Array, columns: dict[str, CategoricalColumn], head_positions: Array
) -> None:
    """Change `relations` in place from spaCy's English conventions to those of UD."""
    tags, labels = columns["POS"], columns["DEP"]
    lower_case_forms = np.char.lower(columns["ORTH"].values)
    word_ids = np.unique(lower_case_forms, return_inverse=True)[1][columns["ORTH"].codes]
    adjective_counts = np.bincount(word_ids, tags.match_values("ADJ"))
    is_adjective = (
        (adjective_counts >= 10)
        & (adjective_counts > np.bincount(word_ids, tags.match_values("NOUN", "VERB")))
        & (adjective_counts > 0.03 * np.bincount(word_ids))
    )
    # An adjective inside a name stays one ("National Park"), and a person's name is no compound.
    is_in_name = (relations == NOUN_NOUN) & tags.match_values("PROPN")
    relations[is_in_name & is_adjective[word_ids]] = ADJECTIVE_NOUN
    has_person_head = columns["ENT_TYPE"].match_values("PERSON")[head_positions]
    relations[is_in_name & has_person_head] = NO_RELATION
    # The noun of "there is a problem" is a subject.
    is_existential = np.zeros(len(relations), bool)
    is_existential[head_positions[labels.match_values("expl")]] = True
    is_predicate_noun = labels.match_values("attr") & tags.match_values("NOUN", "PROPN")
    relations[is_predicate_noun & is_existential[head_positions]] = SUBJECT_VERB
