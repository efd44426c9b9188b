import json
import unicodedata

from hypothesis import given
from hypothesis import strategies as st

from synwalk.utils.escaping import (
    escape_controls,
    escape_json_controls,
    escape_spreadsheet_cell,
    unescape_spreadsheet_cell,
)


def has_control(text):
    return any(unicodedata.category(character) == "Cc" for character in text)


def test_controls_become_visible():
    assert escape_controls("é\x1b[2J\x9b\u202e\n") == r"é\x1b[2J\x9b\u202e\n"


@given(st.text())
def test_no_control_survives_and_json_keeps_its_value(text):
    assert not has_control(escape_controls(text))
    encoded = escape_json_controls(json.dumps(text, ensure_ascii=False))
    assert not has_control(encoded)
    assert json.loads(encoded) == text


@given(st.text("='+-@ a1"))
def test_a_cell_is_no_formula_and_can_be_read_back(text):
    cell = escape_spreadsheet_cell(text)
    assert not cell.lstrip().startswith(("=", "+", "-", "@"))
    assert unescape_spreadsheet_cell(cell) == text
