"""Italian."""

from synwalk.text.language import Language

_ELISIONS = "c d l m s t un all dall dell nell sull"

ITALIAN = Language(code="it", name="Italian", elisions=tuple(_ELISIONS.split()))
