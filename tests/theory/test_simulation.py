"""The simulator and Theorem 1 against exact probabilities."""

import numpy as np
import pytest

import synwalk
from synwalk.theory import theorem


def test_word_probabilities_are_equations_1_and_2():
    truth = synwalk.simulate(words=7, dim=3, rank=2)
    vectors, tensor = truth.vectors, truth.tensor
    discourse, root_ids = theorem.sample_discourse(4, 3), np.array([0, 3, 3, 6])
    dense = np.einsum("ir,jr,rk->ijk", tensor.root, tensor.other, tensor.out)
    word_scores = np.exp(discourse @ vectors.T)
    tensor_terms = np.einsum("ijk,ni,bj,nk->nb", dense, vectors[root_ids], vectors, discourse)
    pair_scores = word_scores * np.exp(tensor_terms)
    for scores, roots in [(word_scores, None), (pair_scores, root_ids)]:
        expected = scores / scores.sum(1, keepdims=True)
        np.testing.assert_allclose(
            truth.compute_word_probabilities(discourse, roots), expected, 1e-4
        )
    log_z = theorem.compute_log_partitions(vectors, discourse)
    log_z_a = theorem.compute_log_partitions(vectors, discourse, tensor.compute_matrix(vectors[3]))
    np.testing.assert_allclose(log_z, np.log(word_scores.sum(1)), 1e-4)
    np.testing.assert_allclose(log_z_a[1:3], np.log(pair_scores[1:3].sum(1)), 1e-4)


def test_walk_stays_on_the_sphere_with_bounded_steps():
    walk = synwalk.simulate(drift=0.4, dim=16).iter_discourse(500, np.random.default_rng(0))
    path = np.array([next(walk) for _ in range(20)])
    np.testing.assert_allclose(np.linalg.norm(path, axis=2), 1, 1e-5)
    assert 0.09 < np.linalg.norm(np.diff(path, axis=0), axis=2).max() <= 0.1001


def test_counts_converge_to_exact_probabilities():
    options = {"words": 8, "dim": 4, "rank": 2, "steps": 4}
    expected = np.exp(theorem.exact(synwalk.simulate(**options), 1_000_000).w_a_b)
    errors = []
    for token_count in (20_000, 200_000, 2_000_000):
        text = synwalk.simulate(tokens=token_count, **options).text
        starts_document = np.isin(text.roots - 1, text.documents)
        follows_pair = np.isin(text.roots - 2, text.roots)
        roots = text.roots[~starts_document & ~follows_pair]
        counts = np.zeros_like(expected)
        np.add.at(counts, (text.tokens[roots - 2], text.tokens[roots], text.tokens[roots - 1]), 1)
        errors.append(np.abs(counts / counts.sum() - expected).sum())
        step_count = len(text.tokens) - len(text.roots)
        assert len(text.roots) / step_count == pytest.approx(0.3, rel=0.05)
    assert errors[0] > 2.5 * errors[1] > 6 * errors[2]


def test_error_of_theorem_1_shrinks_with_dimension():
    errors = []
    for dim in (4, 16, 64):
        truth = synwalk.simulate(dim=dim, words=60)
        exact, predicted = (
            theorem.exact(truth, 30_000),
            theorem.predicted(truth.vectors, truth.tensor),
        )
        errors.append([np.mean((a - b) ** 2) for a, b in zip(exact, predicted, strict=True)])
    assert np.all(np.diff(errors, axis=0) < 0)


def test_predicted_pmi_is_inner_product_and_pmi3_is_tensor():
    truth = synwalk.simulate(dim=64, words=20)
    vectors, predicted = truth.vectors, theorem.predicted(truth.vectors, truth.tensor)
    terms = vectors @ truth.tensor.compute_matrix(vectors[5])
    np.testing.assert_allclose(predicted.pmi(), vectors @ vectors.T / 64, atol=1e-4)
    np.testing.assert_allclose(predicted.pmi3()[:, 5], vectors @ terms.T / 64, atol=1e-4)


def test_command_writes_a_corpus_that_training_reads(cli, tmp_path):
    corpus = tmp_path / "text.conllu.gz"
    assert cli("simulate", "-o", corpus, "--tokens", 5000, "--words", 9, "--seed", 2)[0] == 0
    truth = synwalk.simulate(tokens=5000, words=9, seed=2)
    tokens, roots = truth.text.tokens, truth.text.roots
    documents = np.searchsorted(truth.text.documents, roots, "right") - 1
    assert list(synwalk.pairs(corpus)) == [
        (document, "adjective-noun", f"w{tokens[root]}", f"w{tokens[root - 1]}")
        for document, root in zip(documents, roots, strict=True)
    ]
    with np.load(tmp_path / "text.conllu.gz.truth.npz") as saved:
        np.testing.assert_array_equal(saved["vectors"], truth.vectors)
        np.testing.assert_array_equal(saved["out"], truth.tensor.out)


@pytest.mark.parametrize("name", ["text.conllu", "text.conllu.truth.npz"])
def test_save_replaces_only_its_own_files(tmp_path, name):
    simulation, corpus = synwalk.simulate(tokens=100), tmp_path / "text.conllu"
    (tmp_path / name).write_text("the user's treebank")
    with pytest.raises(synwalk.OutputError, match="`force=True`"):
        simulation.save(corpus)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["the user's treebank"]
    simulation.save(corpus, force=True)
    simulation.save(corpus)
    assert corpus.read_text().startswith("# newdoc\n1\tw")


def test_zero_pair_probability_gives_no_pairs():
    assert len(synwalk.simulate(tokens=1000, p_syn=0).text.roots) == 0


@pytest.mark.parametrize(
    ("name", "value"), [("p_syn", 1.5), ("words", 1), ("dim", 2.5), ("tokens", 0)]
)
def test_out_of_range_parameter_is_named(name, value):
    with pytest.raises(synwalk.OptionError, match=f"`{name}` must be .* got {value}"):
        synwalk.simulate(**{name: value})
