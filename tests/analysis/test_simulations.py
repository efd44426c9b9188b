"""Short runs of the simulations in benchmarks/comparisons.py, with bounds that suit their size."""

import runpy
from itertools import islice
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

SCRIPT = Path(__file__).parents[2] / "benchmarks/comparisons.py"
simulations = SimpleNamespace(**runpy.run_path(str(SCRIPT)))


@pytest.fixture(autouse=True)
def reduce_reference_count(monkeypatch):
    monkeypatch.setattr("synwalk.analysis.sampling._REFERENCE_WORD_COUNT", 10)


@pytest.mark.parametrize("name", simulations.NULL_SCENARIOS)
def test_false_positive_rate(name, tmp_path):
    generate, options, naive_options = simulations.NULL_SCENARIOS[name]
    tests = list(islice(simulations.iterate_null_tests(generate, tmp_path), 100))
    assert 0.01 <= simulations.measure_rejection_rate(tests, options) <= 0.11
    if naive_options is not None:
        assert simulations.measure_rejection_rate(tests, naive_options) >= 0.15


def test_style_is_removed_from_text_without_sentence_ends(tmp_path):
    records = simulations.generate_styles(np.random.default_rng(0))
    records = [record | {"text": record["text"].replace(".", "")} for record in records]
    usage = simulations.train_usage(records, tmp_path)
    tests = [(usage, f"function{index}", "label0") for index in range(10)]
    assert simulations.measure_rejection_rate(tests, {"keep_style": True}) == 1
    assert simulations.measure_rejection_rate(tests, {}) <= 0.2


def test_intervals_cover_a_planted_effect_and_exclude_a_wrong_one(tmp_path):
    usage = simulations.train_usage(simulations.generate_planted_effects(6), tmp_path)
    assert simulations.compute_coverage(usage, 6) >= 0.9
    assert simulations.compute_coverage(usage, 6, effect_scale=5) <= 0.5  # they are not vacuous


def test_a_changed_sense_ranks_first_despite_style(tmp_path):
    assert simulations.rank_changed_probe(0, tmp_path) == 1
