"""French."""

from synwalk.text.language import Language

_ELISIONS = "c d j l m n s t qu jusqu lorsqu puisqu quoiqu"

FRENCH = Language(code="fr", name="French", elisions=tuple(_ELISIONS.split()))
