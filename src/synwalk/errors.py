"""Exceptions, warnings and parameter checks.

A message names a Python parameter in backticks, as in `min_count` or `parser="none"`. The command
line rewrites those names as flags.
"""

import warnings
from collections.abc import Collection, Sequence
from numbers import Integral, Real
from pathlib import Path
from typing import Any

_PACKAGE_PREFIX = str(Path(__file__).parent)


class Error(Exception):
    """Invalid input or options. The message names the cause and the remedy."""


class OptionError(Error, ValueError):
    """An option is out of range, does not apply, or needs a package that is not installed."""


class InputError(Error):
    """An input file cannot be read, or the corpus is too small to train on."""


class OutputError(Error):
    """A file cannot be written, or writing it would replace data that synwalk did not write."""


class TrainingError(Error):
    """Training diverged, or its files could not be written."""


class ModelError(Error):
    """A model directory is missing, damaged, in a newer format, or not a model."""


class QueryError(Error, ValueError):
    """The model cannot answer the query."""


class UnknownWordError(QueryError):
    """A query contains a word that has no vector.

    Attributes:
        word: The word, as the vocabulary would spell it.
        reason: "never seen", "too rare", "stop word" or "not in the vector file".
        suggestions: Vocabulary words with a similar spelling.
    """

    def __init__(
        self, message: str, word: str = "", reason: str = "", suggestions: Sequence[str] = ()
    ) -> None:
        super().__init__(message)
        self.word = word
        self.reason = reason
        self.suggestions = list(suggestions)


class Notice(UserWarning):
    """A condition that does not stop the operation but affects its result."""


def emit_warning(message: str) -> None:
    """Emit a `Notice`, attributed to the first caller outside this package."""
    warnings.warn(message, Notice, skip_file_prefixes=(_PACKAGE_PREFIX,))


class NoticeLog:
    """The notices of one training run, which are saved with its model."""

    def __init__(self) -> None:
        self.messages: list[str] = []

    def emit_notice(self, message: str) -> None:
        """Warn now, and record `message`, which must contain no local path or corpus text."""
        self.messages.append(message)
        emit_warning(message)


def check_choice(parameter: str, value: object, choices: Collection[str]) -> None:
    """Raise OptionError unless the `value` of the named parameter is one of `choices`."""
    if not isinstance(value, str) or value not in choices:
        raise OptionError(f"`{parameter}` must be one of {', '.join(choices)}; got {value!r}.")


def check_number(parameter: str, value: object, minimum: float, maximum: float) -> Any:
    """Return `value` as an int or, if `minimum` is a float, as a float.

    Raises:
        OptionError: `value` has another type or is outside [`minimum`, `maximum`].
    """
    is_integer = isinstance(minimum, int)
    if isinstance(value, Integral if is_integer else Real) and not isinstance(value, bool):
        number = int(value) if isinstance(value, Integral) else float(value)
        if minimum <= number <= maximum:
            return number if is_integer else float(number)
    if is_integer:
        expected = f"an integer from {minimum} to {maximum:,}"
    else:
        expected = f"a number from {minimum:g} to {maximum:g}"
    raise OptionError(f"`{parameter}` must be {expected}; got {value!r}.")


def make_missing_extra_error(requirement: str, extra: str) -> OptionError:
    """Return the error for a missing optional package. `requirement` says what needs it."""
    return OptionError(
        f"{requirement}, which is not installed. "
        f'Install the "{extra}" extra: pip install ".[{extra}]" in a clone of synwalk.'
    )
