"""The record that holds one language's data."""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Language:
    """Tokenizer rules, word lists, dependency labels and parser weights.

    A corpus may mix languages, so the tokenizer applies the token rules of all registered
    languages at once. Changing one of those rules requires a new `TOKENIZER_VERSION`.

    Attributes:
        code: The ISO 639-1 code.
        name: The English name.
        abbreviations: Lower-case words whose final period does not end a sentence.
        bound_prefixes: Prefixes that stay attached to their hyphen, as in "e-mail".
        clitics: Suffixes that split off with their apostrophe, as in "John's".
        elisions: Words that split off with their apostrophe before a vowel, as in "l'homme".
        case_mapping: Lower-case letters that differ from Unicode's default mapping.
        marker_letters: Letters that identify a word as belonging to this language.
        stop_words: The words that a preset may drop.
        marker_words: Frequent function words that are rare in other languages.
        relation_labels: By relation, the labels of this language's non-UD annotation schemes.
        parser_weights: The file of the built-in parser, relative to the `languages` package.
    """

    code: str
    name: str
    abbreviations: tuple[str, ...] = ()
    bound_prefixes: tuple[str, ...] = ()
    clitics: tuple[str, ...] = ()
    elisions: tuple[str, ...] = ()
    case_mapping: Mapping[str, str] = field(default_factory=dict)
    marker_letters: frozenset[str] = frozenset()
    stop_words: frozenset[str] = frozenset()
    marker_words: frozenset[str] = frozenset()
    relation_labels: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    parser_weights: str | None = None
