"""Lists of named tuples that display as tables in a notebook."""

from collections.abc import Iterable
from html import escape
from typing import Any, Self, SupportsIndex, overload

from synwalk.errors import make_missing_extra_error

_MAX_HTML_ROWS = 100


def format_cell(value: object) -> str:
    """Format a value for display: three decimals, thousands separators, lists with commas."""
    if value is None:
        return "none"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{value:.3f}"
    if isinstance(value, list):
        return ", ".join(map(format_cell, value))
    return f"{value:,}" if isinstance(value, int) else str(value)


class Table[T: Any](list[T]):
    """A list of named tuples. A slice, a copy or a sum of tables is a table too."""

    @overload
    def __getitem__(self, index: SupportsIndex) -> T: ...
    @overload
    def __getitem__(self, index: slice) -> Self: ...
    def __getitem__(self, index: SupportsIndex | slice) -> T | Self:
        if isinstance(index, slice):
            return self._replace_rows(super().__getitem__(index))
        return super().__getitem__(index)

    def __add__(self, other: list[T]) -> Self:  # type: ignore[override]
        return self._replace_rows(super().__add__(other))

    def copy(self) -> Self:
        return self[:]

    def to_pandas(self) -> Any:
        """Return the rows as a pandas DataFrame, with a column for each field.

        Raises:
            OptionError: pandas is not installed.
        """
        try:
            import pandas
        except ImportError:
            raise make_missing_extra_error("A DataFrame needs pandas", "pandas") from None
        return pandas.DataFrame(list(self))

    def _replace_rows(self, rows: list[T]) -> Self:
        """Return a table of the same class, with the same attributes and other rows."""
        table = list.__new__(type(self))
        vars(table).update(vars(self))
        table.extend(rows)
        return table

    def _repr_html_(self) -> str:
        rows = [_format_html_row("th", row._fields) for row in self[:1]]
        rows += [_format_html_row("td", row) for row in self[:_MAX_HTML_ROWS]]
        html = f'<table class="tex2jax_ignore mathjax_ignore">{"".join(rows)}</table>'
        if len(self) > _MAX_HTML_ROWS:
            html += f"<p>and {len(self) - _MAX_HTML_ROWS:,} more rows</p>"
        return html


def _format_html_row(tag: str, values: Iterable[object]) -> str:
    cells = (f"<{tag}>{escape(format_cell(value))}</{tag}>" for value in values)
    return f"<tr>{''.join(cells)}</tr>"
