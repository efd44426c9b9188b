"""The registry of languages. Each module holds one `Language` record and no logic."""

from synwalk.text.languages.de import GERMAN
from synwalk.text.languages.en import ENGLISH
from synwalk.text.languages.fr import FRENCH
from synwalk.text.languages.it import ITALIAN
from synwalk.text.languages.tr import TURKISH

LANGUAGES = {language.code: language for language in (ENGLISH, FRENCH, GERMAN, ITALIAN, TURKISH)}
