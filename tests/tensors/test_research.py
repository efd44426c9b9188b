"""The research options of `train`: joint training and a dense core."""

import numpy as np
import pytest

import synwalk
from synwalk.model.tensor import Tensor
from synwalk.tensors.research.dense_core import make_dense_factors


def test_dense_factors_represent_any_core():
    rng = np.random.default_rng(0)
    core, (a, b) = rng.standard_normal((3, 3, 3)), rng.standard_normal((2, 5, 3))
    tensor = Tensor(*make_dense_factors(3), core.reshape(9, 3))
    np.testing.assert_allclose(tensor.contract_pairs(a, b), np.einsum("ijk,ni,nj->nk", core, a, b))


@pytest.mark.parametrize(
    ("options", "rank"),
    [
        ({"joint": True}, 16),
        ({"core": "dense"}, 36),
        ({"core": "dense", "tensor_objective": "counts"}, 36),
    ],
)
def test_result_is_independent_of_thread_count(treebank, tmp_path, options, rank):
    serial = synwalk.train(treebank, tmp_path / "serial", dim=6, threads=1, **options)
    threaded = synwalk.train(treebank, tmp_path / "threaded", dim=6, threads=2, **options)
    np.testing.assert_array_equal(serial.vectors, threaded.vectors)
    np.testing.assert_array_equal(serial.matrix("boat"), threaded.matrix("boat"))
    assert serial.info()["relations"]["verb-object"]["rank"] == rank


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"core": "dense", "dim": 300}, "128"),
        ({"core": "dense", "preset": "paper"}, "128"),
        ({"core": "dense", "rank": 4}, "rank"),
        ({"joint": True, "words": "glove"}, "joint"),
    ],
)
def test_invalid_combination_is_refused_before_any_output(treebank, tmp_path, options, message):
    with pytest.raises(synwalk.OptionError, match=message):
        synwalk.train(treebank, tmp_path / "model", **options)
    assert list(tmp_path.iterdir()) == []
