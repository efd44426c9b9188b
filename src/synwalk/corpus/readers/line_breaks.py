"""Decide which line breaks end a sentence, and rejoin words hyphenated at a line end.

A line break is a sentence boundary unless its paragraph is hard-wrapped prose. Wrapping shows in
the layout (lines are filled to one width) or in the case (lines start in lower case exactly where
a sentence is unfinished). Neither test needs a word list, so both apply to any language.
"""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise

from synwalk.text.tokenizer import (
    CLOSING_MARKS,
    SENTENCE_BREAK,
    SENTENCE_TERMINATORS,
    UNSPACED_TERMINATORS,
)

_MAX_WRAP_WIDTH = 200
_RAGGED_WIDTHS = range(40, 131)  # of a column that was set in a proportional font
_MAX_MONOSPACED_WIDTH = 100  # usual, not enforced
_MIN_UNPUNCTUATED_WIDTH = 50
_RAGGED_FILL = 0.8  # fraction of the width that a line of such a column reaches
_HEADING_FILL = 0.6  # fraction of the width under which a line may be a heading or list item
_MIN_CAPITALIZED_LINES = 20  # fewer full lines may all start with names by chance
_SAMPLE_LINE_COUNT = 200
_EVIDENCE_CHARACTERS = 4 << 20

_TERMINATORS = tuple(SENTENCE_TERMINATORS + UNSPACED_TERMINATORS)
_CLOSERS = CLOSING_MARKS + "」』"
_INNER_TERMINATOR = re.compile(
    rf"[{re.escape(''.join(_TERMINATORS))}]"
    rf"(?:[{re.escape(_CLOSERS)}]*+ |(?<=[{UNSPACED_TERMINATORS}]).)"
)
_BLANK_LINE = re.compile(r"\n\s*\n")
_HYPHENS = "-‐\u00ad"
_HYPHEN_BEFORE_BREAK = re.compile(rf"\n(?:(?<=[{_HYPHENS}]\n)|(?<=[{_HYPHENS}] \n))")
_BROKEN_WORD = re.compile(
    rf"(?P<hyphen>[{_HYPHENS}])(?<=[^\W_].)"
    rf"(?P<space> ?[\n{SENTENCE_BREAK}]\s*+)(?=(?P<right>[^\W_][\w-]{{0,99}}))"
)
_REVERSED_LEFT_PART = re.compile(r"[\w-]*")
_WORD = re.compile(r"[^\W_]+(?:-[^\W_]+)*")
# Used only where the corpus has no evidence of its own.
_COMPOUND_PREFIXES = frozenset({"well", "self", "half", "non", "long", "short", "high"})
_INFLECTIONS = frozenset({"er", "est", "ly", "ing", "ness", "ish", "en", "ed"})
_CONJUNCTIONS = frozenset({"and", "or", "und", "oder", "bzw"})


def resolve_line_breaks(texts: Sequence[str]) -> list[str]:
    """Mark each line break that ends a sentence with `SENTENCE_BREAK`, and undo hyphenation.

    Args:
        texts: A batch of documents. The whole batch is evidence for how a word is spelled.
    """
    texts = [_normalize_newlines(text) if "\r" in text else text for text in texts]
    dehyphenator = _Dehyphenator(texts)
    resolved = []
    for text in texts:
        if "\n" in text:
            is_hyphenated = _HYPHEN_BEFORE_BREAK.search(text)
            text = _mark_boundaries(text)
            if is_hyphenated:
                text = dehyphenator.join_words(text)
        resolved.append(text)
    return resolved


def _normalize_newlines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _mark_boundaries(text: str) -> str:
    if len(text) > _MAX_WRAP_WIDTH * (text.count("\n") + 1):  # a paragraph on each line
        return text.replace("\n", SENTENCE_BREAK)
    return SENTENCE_BREAK.join(map(_mark_paragraph, _BLANK_LINE.split(text)))


def _mark_paragraph(paragraph: str) -> str:
    """Mark the boundaries of a run of non-blank lines."""
    if "\n" not in paragraph:
        return paragraph
    lines = paragraph.split("\n")
    if _is_plainly_wrapped(lines):
        return paragraph
    sample = [line for raw_line in lines[:_SAMPLE_LINE_COUNT] if (line := raw_line.rstrip())]
    if len(sample) < 2:
        return SENTENCE_BREAK.join(lines)
    # The 90th percentile, so that a few long URLs or table rows do not set the width.
    width = sorted(map(len, sample))[len(sample) * 9 // 10]
    if width > _MAX_WRAP_WIDTH or not _is_hard_wrapped(sample, width):
        return SENTENCE_BREAK.join(lines)
    min_length = _HEADING_FILL * width
    for index, (line, next_line) in enumerate(pairwise(lines)):
        if len(line) < min_length and _measure_overflow(line, next_line) < min_length:
            is_continued = next_line.lstrip()[:1].islower() or line.endswith((",", "-"))
            if line and not is_continued:
                lines[index] += SENTENCE_BREAK
    return "\n".join(lines)


def _is_plainly_wrapped(lines: list[str]) -> bool:
    """Recognize the commonest case of `_has_wrapped_layout` quickly: every line is full."""
    width = max(map(len, lines))
    return (
        len(lines) < _MIN_CAPITALIZED_LINES
        and _MIN_UNPUNCTUATED_WIDTH <= width <= _MAX_MONOSPACED_WIDTH
        and bool(lines[-1])
        and min(map(_measure_overflow, lines, lines[1:])) > width
    )


def _is_hard_wrapped(lines: list[str], width: int) -> bool:
    """Return whether two or more non-blank lines are prose that was wrapped at `width`."""
    is_terminated = [line.rstrip(_CLOSERS).endswith(_TERMINATORS) for line in lines]
    return _has_wrapped_case(lines, is_terminated) or _has_wrapped_layout(
        lines, is_terminated, width
    )


def _has_wrapped_case(lines: list[str], is_terminated: list[bool]) -> bool:
    """Return whether sentences start in upper case, and the lines within them in lower case."""
    is_lower = [line.lstrip()[0].islower() for line in lines]
    sentence_starts, continuations = is_lower[:1], list[bool]()
    for starts_lower, follows_terminator in zip(is_lower[1:], is_terminated, strict=False):
        (sentence_starts if follows_terminator else continuations).append(starts_lower)
    return (
        len(continuations) >= len(sentence_starts) / 2
        and any(is_terminated)
        and _compute_fraction(continuations) >= 0.6
        and _compute_fraction(sentence_starts) <= 0.2
    )


def _has_wrapped_layout(lines: list[str], is_terminated: list[bool], width: int) -> bool:
    """Return whether lines break only where the next word would not fit."""
    # A short line that ends a sentence ends a paragraph, and says nothing about the width.
    all_overflows = map(_measure_overflow, lines, lines[1:])
    overflows = [
        overflow
        for overflow, ends_sentence in zip(all_overflows, is_terminated, strict=False)
        if not ends_sentence or overflow >= _RAGGED_FILL * width
    ]
    if len(overflows) < 0.4 * (len(lines) - 1):
        return False
    is_monospaced = _compute_fraction([overflow > width for overflow in overflows]) >= 0.9
    # Headlines and posts with a length limit fill their lines too, but each starts in upper case.
    is_typical = is_monospaced and width <= _MAX_MONOSPACED_WIDTH
    min_line_count = _MIN_CAPITALIZED_LINES if is_typical else 4
    if len(lines) >= min_line_count and _is_capitalized(lines):
        return False
    if is_monospaced and width >= _MIN_UNPUNCTUATED_WIDTH:
        return True
    # In prose, most sentences end inside a line. In a list of posts, they end with the line.
    inner_terminator_count = len(_INNER_TERMINATOR.findall("\n".join(lines)))
    if inner_terminator_count + is_terminated[-1] <= sum(is_terminated[:-1]):
        return False
    is_filled = [overflow >= _RAGGED_FILL * width for overflow in overflows]
    return is_monospaced or (width in _RAGGED_WIDTHS and _compute_fraction(is_filled) >= 0.75)


def _is_capitalized(lines: list[str]) -> bool:
    """Return whether mixed-case lines rarely start in lower case."""
    initials = [line.lstrip()[0] for line in lines]
    return (
        _compute_fraction([initial.islower() for initial in initials]) < 0.2
        and _compute_fraction([initial.isupper() for initial in initials]) > 0.3
        and _compute_fraction([line.isupper() for line in lines]) < 0.5
    )


def _measure_overflow(line: str, next_line: str) -> int:
    """Return the length that `line` would have with the first word of `next_line`."""
    return len(line) + 1 + len(next_line.lstrip().partition(" ")[0])


def _compute_fraction(flags: list[bool]) -> float:
    return sum(flags) / len(flags)


class _Dehyphenator:
    """Tells "govern-/ment" from "well-/known" by the spellings in the surrounding text."""

    def __init__(self, texts: Sequence[str]) -> None:
        self._texts = texts

    def join_words(self, text: str) -> str:
        return _BROKEN_WORD.sub(self._replace_break, text)

    @cached_property
    def _sample(self) -> str:
        parts, remaining = [], _EVIDENCE_CHARACTERS
        for text in self._texts:
            parts.append(text[:remaining])
            remaining -= len(text)
            if remaining <= 0:
                break
        return "\n\n".join(parts).lower()

    @cached_property
    def _word_counts(self) -> Counter[str]:
        """Counts of the words that no line break interrupts."""
        counts: Counter[str] = Counter()
        sample = _BROKEN_WORD.sub("0", self._sample)  # neither half nor the whole is a word now
        for token, count in Counter(sample.split()).items():
            for word in _WORD.findall(token):
                counts[word] += count
        return counts

    @cached_property
    def _is_wrapped_at_hyphens_only(self) -> bool:
        """Whether lines break at the hyphens of compounds, and not between syllables."""
        margins = [
            self._compare_spellings(_extract_left_part(match), match["right"])
            for match in _BROKEN_WORD.finditer(self._sample)
        ]
        return sum(margin > 0 for margin in margins) > sum(margin < 0 for margin in margins)

    def _compare_spellings(self, left: str, right: str) -> int:
        """Return the count of the hyphenated spelling minus that of the closed spelling."""
        return self._word_counts[f"{left}-{right}"] - self._word_counts[left + right]

    def _replace_break(self, match: re.Match[str]) -> str:
        if match["hyphen"] == "\u00ad":
            return ""
        left, right = _extract_left_part(match), match["right"]
        is_syllable_break = left[-1].isalpha() and (
            right[0].islower() or (left.isupper() and right.isupper())
        )
        if not is_syllable_break:  # "anti-American", "covid-19", "5-year"
            return match[0] if SENTENCE_BREAK in match["space"] else "-"
        return self._choose_joiner(left.lower(), right.lower())

    def _choose_joiner(self, left: str, right: str) -> str:
        if margin := self._compare_spellings(left, right):
            return "-" if margin > 0 else ""
        if right in _CONJUNCTIONS:  # "pre- and post-war"
            return "- "
        if right in _INFLECTIONS:
            return ""
        are_words = self._word_counts[left] and self._word_counts[right]
        is_compound = are_words or "-" in left + right or left in _COMPOUND_PREFIXES
        return "-" if is_compound or self._is_wrapped_at_hyphens_only else ""


def _extract_left_part(match: re.Match[str]) -> str:
    """Return the part of a broken word that precedes the hyphen."""
    preceding_text = match.string[max(0, match.start() - 100) : match.start()]
    return _REVERSED_LEFT_PART.findall(preceding_text[::-1])[0][::-1]
