"""German: the TIGER dependency labels of spaCy's pipelines."""

from synwalk.text.language import Language

GERMAN = Language(
    code="de",
    name="German",
    relation_labels={
        "adjective-noun": ("nk",),
        "verb-object": ("oa", "oa2"),
        "subject-verb": ("sb",),
    },
)
