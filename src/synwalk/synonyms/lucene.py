"""The Solr synonym syntax, and the terms that Lucene's parser accepts.

`SolrSynonymParser` analyzes each term of a rule. It refuses the whole file if a term has no token,
or if the analyzer removed a stop word before one of its tokens.
"""

import regex

_STOP_WORDS = """
a an and are as at be but by for if in into is it no not of on or such that the their then there
these they this to was will with
"""  # those of Lucene's EnglishAnalyzer
_JOINING = r"[\p{Latin}\p{Greek}\p{Cyrillic}\p{Nd}\p{M}_]"
_STOP_WORD_PATTERN = regex.compile(
    rf"(?<!{_JOINING}|\p{{Latin}}['’.])(?:{'|'.join(_STOP_WORDS.split())})(?:['’＇]s)?"
    rf"(?!{_JOINING}|['’.]\p{{Latin}})",
    regex.IGNORECASE,
)
_TOKEN_PATTERN = regex.compile(r"[\p{L}\p{Nd}\p{Emoji_Presentation}]")
_SYNTAX_PATTERN = regex.compile(r"[\\,=#]")


def has_token(text: str) -> bool:
    """Return whether Lucene's standard tokenizer finds a token in `text`."""
    return _TOKEN_PATTERN.search(text) is not None


def normalize_term(text: str) -> str:
    """Return a key that is equal for terms that differ only in what an analyzer discards."""
    return " ".join(word.rstrip(".") for word in text.lower().replace("-", " ").split())


def remove_stop_words(text: str) -> str:
    """Return `text` without Lucene's English stop words, also those that a hyphen attaches."""
    parts = _STOP_WORD_PATTERN.split(text)
    return " ".join(filter(None, (part.strip(" -") for part in parts))) if parts[1:] else text


def has_stop_word_edge(text: str) -> bool:
    """Return whether `text` starts or ends with one of Lucene's English stop words."""
    parts = _STOP_WORD_PATTERN.split(text)
    return not (has_token(parts[0]) and has_token(parts[-1]))


def format_rule(term: str, synonym: str, one_way: bool) -> str:
    """Return the line that makes two terms equivalent or, with `one_way`, expands `synonym`."""
    term, synonym = (_SYNTAX_PATTERN.sub(r"\\\g<0>", text) for text in (term, synonym))
    return f"{synonym} => {synonym}, {term}\n" if one_way else f"{term}, {synonym}\n"
