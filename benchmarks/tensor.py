"""The adjective-noun tensor, against a plain per-triple PyTorch version of the paper's objective.

Both start from the same parameters. The peer runs one epoch of Adam at the paper's rate, and
synwalk runs as many epochs as it needs to reach that loss. One NumPy function scores both.
"""

import tempfile
from pathlib import Path

import numpy as np
import torch
from common import create_parser, list_wiki_shards, print_ratio, time_call

import synwalk
from synwalk.cooccurrence.pairs import PairContextCounts, count_pair_contexts
from synwalk.model.tensor import Tensor
from synwalk.pipeline.corpus_cache import CorpusCache
from synwalk.runtime.kernels import pad_rows
from synwalk.runtime.runtime import open_runtime
from synwalk.tensors.counts import (
    create_input_factors,
    fit_counts_tensor,
    solve_constants,
    split_into_segments,
)
from synwalk.tensors.counts_loss import MAX_WEIGHT, CountsParameters
from synwalk.tensors.settings import TensorSettings
from synwalk.text.relations import RELATION_NAMES
from synwalk.utils.arrays import Array, make_batch_slices

RANK = 1000
MAX_EPOCH_COUNT = 9


def prepare_problem(corpus: list[Path], directory: Path) -> tuple[Array, PairContextCounts]:
    """Return the paper preset's RAND-WALK vectors and its adjective-noun counts."""
    model = synwalk.train(
        corpus, directory / "model", preset="paper", min_count=50, rank=16, tensor_epochs=1
    )
    occurrences = CorpusCache(model.path, model.metadata).pair_occurrences
    relation = RELATION_NAMES.index("adjective-noun")
    with open_runtime() as runtime:
        counts = count_pair_contexts(occurrences, relation, model.metadata.window, runtime)
    return np.array(model.vectors), counts


def create_initial_parameters(vectors: Array, counts: PairContextCounts) -> CountsParameters:
    """Return the parameters from which `fit_counts_tensor` starts with seed 0."""
    root, other = create_input_factors(vectors, counts, RANK, np.random.default_rng(0))
    segments, weights = split_into_segments(counts)
    with open_runtime() as runtime:
        constants = solve_constants(pad_rows(vectors), counts, segments, weights, runtime)
    return CountsParameters(Tensor(root, other, np.zeros_like(root.T)), constants)


def compute_mean_loss(
    vectors: Array, parameters: CountsParameters, counts: PairContextCounts
) -> float:
    loss = 0.0
    for batch in make_batch_slices(len(counts.roots), 2000):
        root_ids, offsets = counts.roots[batch], counts.offsets[batch.start : batch.stop + 1]
        roots, others = vectors[root_ids], vectors[counts.others[batch]]
        phrases = roots + others + parameters.tensor.contract_pairs(roots, others)
        rows = np.repeat(np.arange(len(root_ids)), np.diff(offsets))
        cells = slice(offsets[0], offsets[-1])
        sums, values = phrases[rows] + vectors[counts.columns[cells]], counts.values[cells]
        predictions = np.einsum("ij,ij->i", sums, sums) + parameters.constants[root_ids[rows]]
        loss += float(np.minimum(values, MAX_WEIGHT) @ (np.log(values) - predictions) ** 2)
    return loss / float(np.minimum(counts.values, MAX_WEIGHT).sum(dtype=np.float64))


def train_peer(
    vectors: Array, initial: CountsParameters, counts: PairContextCounts, batch_size: int
) -> CountsParameters:
    """Run one epoch over shuffled triples, with autograd."""
    table = torch.tensor(vectors)
    arrays = initial.tensor.root, initial.tensor.other, initial.tensor.out, initial.constants
    parameters = [torch.tensor(array, dtype=torch.float32, requires_grad=True) for array in arrays]
    root, other, out, constants = parameters
    optimizer = torch.optim.Adam(parameters, lr=0.001)
    row_lengths = np.diff(counts.offsets)
    pair_columns = counts.roots.repeat(row_lengths), counts.others.repeat(row_lengths)
    columns = [torch.tensor(column) for column in (*pair_columns, counts.columns, counts.values)]
    for batch in torch.randperm(len(counts.values)).split(batch_size):
        root_ids, other_ids, context_ids, values = (column[batch] for column in columns)
        roots, others = table[root_ids], table[other_ids]
        phrases = roots + others + ((roots @ root) * (others @ other)) @ out
        predictions = (table[context_ids] + phrases).square().sum(1) + constants[root_ids]
        optimizer.zero_grad()
        (values.clamp(max=MAX_WEIGHT) * (values.log() - predictions).square()).mean().backward()
        optimizer.step()
    *factors, fitted_constants = (parameter.detach().numpy() for parameter in parameters)
    return CountsParameters(Tensor(*factors), fitted_constants)


def main() -> None:
    parser = create_parser(__doc__)
    parser.add_argument("--shards", type=int, help="number of Wikipedia shards; default: all")
    parser.add_argument("--batch", type=int, default=1024, help="the peer's batch size in triples")
    options = parser.parse_args()
    torch.manual_seed(0)
    with tempfile.TemporaryDirectory() as directory:
        vectors, counts = prepare_problem(
            list_wiki_shards(options.data, options.shards), Path(directory)
        )
    initial = create_initial_parameters(vectors, counts)
    print(f"{len(counts.roots):,} pairs, {len(counts.values):,} triples")
    print(f"Initial loss: {compute_mean_loss(vectors, initial, counts):.4f}", flush=True)

    peer_seconds, peer_parameters = time_call(train_peer, vectors, initial, counts, options.batch)
    peer_loss = compute_mean_loss(vectors, peer_parameters, counts)
    print(f"PyTorch, 1 epoch: loss {peer_loss:.4f}")
    for epoch_count in range(1, MAX_EPOCH_COUNT + 1):
        settings = TensorSettings(RANK, seed=0, epochs=epoch_count)
        with open_runtime() as runtime:
            seconds, fitted = time_call(fit_counts_tensor, vectors, counts, settings, runtime)
        loss = compute_mean_loss(vectors, CountsParameters(fitted, fitted.constants), counts)
        print_ratio(f"{epoch_count} epoch(s), loss {loss:.4f}", seconds, "PyTorch", peer_seconds)
        if loss <= peer_loss:
            break


if __name__ == "__main__":
    main()
