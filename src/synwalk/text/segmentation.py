"""Word segmentation of scripts that have no spaces, with ICU's dictionaries."""

import re

from synwalk.utils.arrays import Array

WORD_BREAK = "\v"
"""White space that separates tokens but does not count as a space in the original text."""

_UNSPACED_RUN_PATTERN = re.compile(
    "["
    "\u0e01-\u0e3a\u0e40-\u0e4e\u0e81-\u0ecd"  # Thai, Lao
    "\u1000-\u103f\u1780-\u17d3"  # Myanmar, Khmer
    "\u3041-\u3096\u309d\u309e\u30a1-\u30fa\u30fc-\u30fe\uff66-\uff9f"  # kana
    "\u3005-\u3007\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U000323af"  # Han
    "]+"
)
_MIN_WORDS_PER_RUN = 1.5  # with fewer, the author has already put spaces between the words


def insert_word_breaks(text: str, line_counts: Array | None = None) -> str:
    """Put `WORD_BREAK` between the words of Chinese, Japanese, Thai, Lao, Khmer and Burmese.

    Args:
        text: Normalized text.
        line_counts: The number of times that each line of `text` occurs in a corpus. If given, a
            corpus that is already segmented is returned unchanged, so that it keeps its words.
    """
    if text.isascii() or not (matches := list(_UNSPACED_RUN_PATTERN.finditer(text))):
        return text
    segmented_runs = _segment_runs([match[0] for match in matches])
    if line_counts is not None and _is_segmented(text, matches, segmented_runs, line_counts):
        return text
    parts: list[str] = []
    position = 0
    for match, segmented_run in zip(matches, segmented_runs, strict=True):
        parts += text[position : match.start()], segmented_run
        position = match.end()
    text = WORD_BREAK.join([*parts, text[position:]])
    return text.replace(WORD_BREAK + "\n", "\n").replace(WORD_BREAK + " ", " ")


def _segment_runs(runs: list[str]) -> list[str]:
    """Return each run with `WORD_BREAK` between its words."""
    from icu4py.breakers import WordBreaker  # most text never needs ICU

    words = WordBreaker("\n".join(runs), "und")
    return WORD_BREAK.join(words).split(f"{WORD_BREAK}\n{WORD_BREAK}")


def _is_segmented(
    text: str, matches: list[re.Match[str]], segmented_runs: list[str], line_counts: Array
) -> bool:
    """Return whether the corpus's runs are mostly single words already."""
    run_count = word_count = line_index = position = 0
    for match, segmented_run in zip(matches, segmented_runs, strict=True):
        line_index += text.count("\n", position, match.start())
        position = match.start()
        line_count = int(line_counts[line_index])
        run_count += line_count
        word_count += line_count * (segmented_run.count(WORD_BREAK) + 1)
    return word_count < _MIN_WORDS_PER_RUN * run_count
