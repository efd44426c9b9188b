"""On simulated text: the simulator's speed, Theorem 1's error, and what each objective recovers."""

import tempfile
from pathlib import Path

import numpy as np
from common import time_call

import synwalk
from synwalk.theory import theorem

TOKEN_COUNT = 10_000_000
HOLD_OUT_MODULUS = 5  # a pair is held out if its two word ids sum to a multiple of this
TRAINING_OPTIONS = {
    "pmi3": {"tensor_objective": "pmi3"},
    "pmi3, dense": {"tensor_objective": "pmi3", "core": "dense"},
    "pmi3, joint": {"tensor_objective": "pmi3", "joint": True},
    "counts": {"tensor_objective": "counts", "tensor_epochs": 30},
    "counts, joint": {"tensor_objective": "counts", "tensor_epochs": 30, "joint": True},
    "observed": {"tensor_objective": "observed"},
}


def compute_rms(values: np.ndarray) -> float:
    return float(np.sqrt(np.mean(np.square(values))))


def remove_held_out_pairs(corpus: Path) -> None:
    """Relabel the held-out pairs' `amod` dependencies, so that training does not extract them."""
    lines = corpus.read_text().split("\n")
    for index, line in enumerate(lines):
        if "\tamod\t" in line:
            words = [token_line.split("\t")[1] for token_line in lines[index : index + 2]]
            if sum(int(word.removeprefix("w")) for word in words) % HOLD_OUT_MODULUS == 0:
                lines[index] = line.replace("amod", "dep")
    corpus.write_text("\n".join(lines))


def describe_recovery(truth: synwalk.Simulation, model: synwalk.Model) -> str:
    """Compare inner products and held-out PMI3, both of which are invariant to rotation."""
    true_vectors, vectors = truth.vectors, model.embed(truth.words)
    upper = np.triu_indices(len(vectors), 1)
    products = (true_vectors @ true_vectors.T)[upper], (vectors @ vectors.T)[upper]

    word_ids = np.arange(len(vectors))
    is_held_out = (word_ids[:, None] + word_ids) % HOLD_OUT_MODULUS == 0
    true_matrices = np.array([truth.tensor.compute_matrix(root) for root in true_vectors])
    matrices = np.array([model.matrix(word) for word in truth.words])
    true_pmi3 = (true_vectors @ true_matrices @ true_vectors.T / model.dim)[is_held_out].ravel()
    pmi3 = (2 * vectors @ matrices @ vectors.T)[is_held_out].ravel()
    correlation = np.corrcoef(true_pmi3, pmi3)[0, 1] if true_pmi3.any() and pmi3.any() else np.nan
    return (
        f"inner products {np.corrcoef(*products)[0, 1]:.3f}, tensor {correlation:.3f}, "
        f"RMS {compute_rms(pmi3):.3f} (true: {compute_rms(true_pmi3):.3f})"
    )


def report_theorem_errors() -> None:
    for dim in (8, 16, 32, 64):
        truth = synwalk.simulate(dim=dim)
        exact, predicted = theorem.exact(truth), theorem.predicted(truth.vectors, truth.tensor)
        errors = [f"{compute_rms(a - b):.3f}" for a, b in zip(exact, predicted, strict=True)]
        print(f"d = {dim}: RMS error of equations 3 to 6:", *errors, flush=True)


def report_recovery(directory: Path, strength: float) -> None:
    truth, corpus = synwalk.simulate(tokens=TOKEN_COUNT, strength=strength), directory / "a.conllu"
    truth.save(corpus, force=True)
    remove_held_out_pairs(corpus)
    for name, options in TRAINING_OPTIONS.items():
        model = synwalk.train(corpus, directory / "model", words="randwalk", dim=16, **options)
        print(f"strength {strength}, {name}: {describe_recovery(truth, model)}", flush=True)


def main() -> None:
    seconds, text = time_call(lambda: synwalk.simulate(tokens=TOKEN_COUNT).text)
    print(f"{len(text.tokens) / seconds / 1e6:.1f}M tokens per second")
    report_theorem_errors()
    with tempfile.TemporaryDirectory() as directory:
        for strength in (1, 0):
            report_recovery(Path(directory), strength)


if __name__ == "__main__":
    main()
