import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from synwalk.corpus.interner import StringInterner


@given(st.lists(st.lists(st.text("abé", max_size=4), min_size=1, max_size=60), max_size=4))
def test_ids_match_those_of_a_dict(batches):
    interner, id_by_string = StringInterner(), {}
    for strings in batches:
        text = np.frombuffer("\n".join([*strings, ""]).encode(), np.uint8)
        expected = [id_by_string.setdefault(key, len(id_by_string)) for key in strings if key]
        assert interner.intern_strings(text).tolist() == expected
    assert interner.packed.tobytes().decode().splitlines() == list(id_by_string)
