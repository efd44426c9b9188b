from synwalk import Neighbour
from synwalk.utils.table import Table


def test_slices_copies_and_sums_are_tables():
    table = Table([Neighbour("<b>", 0.5, 1000), Neighbour("b", 0.25, 2)])
    for derived in (table[:1], table.copy(), table + table):
        assert "<td>&lt;b&gt;</td><td>0.500</td><td>1,000</td>" in derived._repr_html_()
    assert table[1:].to_pandas()["text"].tolist() == ["b"]
    assert table[-1].score == 0.25
