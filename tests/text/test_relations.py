import pytest

from synwalk.text.relations import RELATION_NAMES, get_relation_index


@pytest.mark.parametrize(
    ("labels", "head_tag", "dependent_tag", "expected"),
    [
        ("amod amod:att amod:attlvc amod:flat nk", "NOUN", "ADJ", "adjective-noun"),
        ("obj obj:lvc obj:appl obj:caus dobj oa oa2", "VERB", "PROPN", "verb-object"),
        ("compound compound:nn compound:n compound:smixut nn", "NOUN", "NOUN", "noun-noun"),
        ("nsubj nsubj:caus nsubj:nc nsubj:lvc sb", "VERB", "NOUN", "subject-verb"),
        ("amod", "_", "_", "adjective-noun"),
        ("compound:prt compound:lvc compound:redup compound:svc nmod flat", "_", "_", None),
        ("nsubj:pass nsubj:cop nsubj:outer nsubjpass sbp obj:agent iobj", "VERB", "NOUN", None),
        ("obj", "VERB", "PRON", None),
        ("amod", "NOUN", "VERB", None),
        ("nsubj", "ADJ", "NOUN", None),
    ],
)
def test_arcs_map_to_relations(labels, head_tag, dependent_tag, expected):
    for label in labels.split():
        index = get_relation_index(label, head_tag, dependent_tag)
        assert [*RELATION_NAMES, None][index] == expected, label
