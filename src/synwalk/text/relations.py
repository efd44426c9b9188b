"""The four syntactic relations, and the dependency arcs that belong to each."""

from dataclasses import dataclass
from functools import lru_cache

from synwalk.text.languages import LANGUAGES

NO_RELATION = -1

_NOUN_TAGS = ("NOUN", "PROPN")
_MISSING_TAGS = ("_", "")


@dataclass(frozen=True)
class Relation:
    """One relation between a syntactic head and its dependent.

    Attributes:
        name: The public name.
        label: The Universal Dependencies label. `Language.relation_labels` adds other schemes.
        head_tags: The head's possible part-of-speech tags.
        dependent_tags: The dependent's possible tags.
        root_is_head: Whether the head is the root: the noun, which takes a tensor's first slot.
        head_first: Whether the head precedes the dependent in English.
        excluded_subtypes: Subtypes of `label` that mark another construction. All others count.
    """

    name: str
    label: str
    head_tags: tuple[str, ...]
    dependent_tags: tuple[str, ...]
    root_is_head: bool
    head_first: bool
    excluded_subtypes: tuple[str, ...]


# Verbal particles and compounds, affixes, quantifiers and reduplication.
_NON_NOMINAL_COMPOUNDS = """
a adj advmod affix amod atov coll conjv dir ext lvc plur preverb pron prt quant redup rpt
svc v vc verbnoun vo vv
"""
# Subjects of passives, of other voices that promote a non-agent, and of copulas; expletives.
_NON_AGENT_SUBJECTS = "advmod bfoc cleft cop expl ifoc lfoc nn obj outer own pass pfoc pred pv"

RELATIONS = (
    Relation(
        "adjective-noun",
        "amod",
        head_tags=_NOUN_TAGS,
        dependent_tags=("ADJ",),
        root_is_head=True,
        head_first=False,
        excluded_subtypes=("advmod", "mode", "obl"),  # adverbial uses
    ),
    Relation(
        "verb-object",
        "obj",
        head_tags=("VERB",),
        dependent_tags=_NOUN_TAGS,
        root_is_head=False,
        head_first=True,
        excluded_subtypes=("advmod", "advneg", "agent"),  # adverbials and demoted agents
    ),
    Relation(
        "noun-noun",
        "compound",
        head_tags=_NOUN_TAGS,
        dependent_tags=_NOUN_TAGS,
        root_is_head=True,
        head_first=False,
        excluded_subtypes=tuple(_NON_NOMINAL_COMPOUNDS.split()),
    ),
    Relation(
        "subject-verb",
        "nsubj",
        head_tags=("VERB",),
        dependent_tags=_NOUN_TAGS,
        root_is_head=False,
        head_first=False,
        excluded_subtypes=tuple(_NON_AGENT_SUBJECTS.split()),
    ),
)
RELATION_NAMES = tuple(relation.name for relation in RELATIONS)

_RELATION_INDEX_BY_LABEL = {relation.label: index for index, relation in enumerate(RELATIONS)} | {
    label: RELATION_NAMES.index(name)
    for language in LANGUAGES.values()
    for name, labels in language.relation_labels.items()
    for label in labels
}


@lru_cache(maxsize=1 << 14)
def get_relation_index(label: str, head_tag: str, dependent_tag: str) -> int:
    """Return the arc's index in `RELATIONS`, or `NO_RELATION`. A missing tag matches any tag."""
    base_label, _, subtype = label.partition(":")
    index = _RELATION_INDEX_BY_LABEL.get(base_label, NO_RELATION)
    if index == NO_RELATION:
        return NO_RELATION
    relation = RELATIONS[index]
    is_match = (
        subtype not in relation.excluded_subtypes
        and head_tag in relation.head_tags + _MISSING_TAGS
        and dependent_tag in relation.dependent_tags + _MISSING_TAGS
    )
    return index if is_match else NO_RELATION
