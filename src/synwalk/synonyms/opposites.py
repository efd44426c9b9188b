"""English opposites that their spelling or their direction gives away."""

from functools import cache

import Stemmer

from synwalk.synonyms.spelling import fold_spelling

_NEGATIVE_PREFIXES = ("un", "in", "im", "il", "ir", "dis", "non", "anti", "de")
_OPPOSITE_AFFIXES = (
    *(("", prefix) for prefix in _NEGATIVE_PREFIXES),
    *(("in", prefix) for prefix in ("out", "ex", "de")),
    ("im", "ex"),
    ("up", "down"),
    ("over", "under"),
    ("pre", "post"),
    ("on", "off"),
    ("max", "min"),
    ("sub", "super"),
    ("hyper", "hypo"),
    ("micro", "macro"),
)
# Such words share nearly all their contexts, and many pairs of them are never coordinated.
_OPPOSITE_GROUPS = (
    (
        """rise rose risen raise increase grow grew grown growth gain climb jump soar surge boost
        expand widen improve strengthen accelerate high higher highest large larger largest big
        bigger biggest great greater strong stronger strongest fast faster rapid rapidly quick
        long longer upper upward upturn surplus profit sharply substantially significantly""",
        """fall fell fallen drop decline decrease reduce reduction cut shrink slip dip plunge slump
        narrow worsen weaken slow slower slowly low lower lowest small smaller smallest less fewer
        weak weaker weakest short shorter downward downturn deficit loss slightly""",
    ),
    ("buy bought buyer purchase acquire borrow", "sell sold seller sale lend"),
    ("begin began begun start open early earlier first", "end finish stop close late later last"),
    ("win won victory succeed success", "lose lost loss defeat fail failure"),
    ("good better best positive optimistic", "bad worse worst poor negative pessimistic"),
    ("accept approve allow agree", "reject refuse forbid ban deny"),
)


def are_opposites(first: str, second: str) -> bool:
    """Return whether two lower-case words have opposite prefixes, or opposite directions."""
    first_key, second_key = fold_spelling(first, True), fold_spelling(second, True)
    for word, other in ((first_key, second_key), (second_key, first_key)):
        for prefix, other_prefix in _OPPOSITE_AFFIXES:
            if other.startswith(other_prefix) and word.startswith(prefix):
                stem, other_stem = word[len(prefix) :], other[len(other_prefix) :]
                if len(stem) > 2 and stem.removesuffix("s") == other_stem.removesuffix("s"):
                    return True
    first_stem, second_stem = Stemmer.Stemmer("english", 0).stemWords([first, second])
    return second_stem in _index_opposite_stems().get(first_stem, ())


@cache
def _index_opposite_stems() -> dict[str, set[str]]:
    stemmer = Stemmer.Stemmer("english")
    opposites: dict[str, set[str]] = {}
    for group in _OPPOSITE_GROUPS:
        first_stems, second_stems = (stemmer.stemWords(words.split()) for words in group)
        for stems, other_stems in ((first_stems, second_stems), (second_stems, first_stems)):
            for stem in stems:
                opposites.setdefault(stem, set()).update(other_stems)
    return opposites
