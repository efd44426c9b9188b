"""Turkish, whose dotted and dotless i are distinct letters. Azerbaijani has the same casing."""

from synwalk.text.language import Language

TURKISH = Language(
    code="tr", name="Turkish", case_mapping={"I": "ı", "İ": "i"}, marker_letters=frozenset("ıİğĞ")
)
