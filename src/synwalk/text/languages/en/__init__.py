"""English. CARD.md describes the parser's weights."""

from synwalk.text.language import Language

_ABBREVIATIONS = """
mr mrs ms messrs dr prof st mt jr sr rev hon gen col lt sgt capt maj adm gov sen rep
inc corp ltd co bros dept ave blvd vs etc cf viz approx ca pp vol ph.d
jan feb apr aug sep sept oct nov dec
"""
_INITIALS = "abcdefghjklmnopqrstuvwxyz"  # "I." usually ends a sentence
_BOUND_PREFIXES = "e co re de un ex pre pro non mid neo sub anti semi multi inter intra ultra"
_STOP_WORDS = """
a an the this that these those some any each both all no such other own same few more most
i me my myself we us our ours ourselves you your yours yourself yourselves he him his himself
she her hers herself it its itself they them their theirs themselves what which who whom whose
am is are was were be been being have has had having do does did doing
can cannot could may might must shall should will would ca wo n't 's 're 've 'll 'd 'm
about above after against at before below between by down during for from in into of off on
out over through to under until up with
and as because but if nor or so than then while
again also further here how just not now once only there too very when where why
"""
_MARKER_WORDS = """
the and that with this which from were are you it they their would should could been what
there she his its n't
"""

ENGLISH = Language(
    code="en",
    name="English",
    abbreviations=(*_ABBREVIATIONS.split(), *_INITIALS),
    bound_prefixes=tuple(_BOUND_PREFIXES.split()),
    clitics=("s", "re", "ve", "ll", "d", "m"),
    stop_words=frozenset(_STOP_WORDS.split()),
    marker_words=frozenset(_MARKER_WORDS.split()),
    relation_labels={"verb-object": ("dobj",), "noun-noun": ("nn",)},  # ClearNLP and Stanford
    parser_weights="en/parser.npz",
)
