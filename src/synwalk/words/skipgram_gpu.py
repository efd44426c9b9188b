"""Skip-gram as batched matrix products in PyTorch, for a GPU. The objective is that of `word2vec`.

A tile is a run of consecutive tokens. One matrix product scores the tile's input vectors against
the output vectors of all their contexts and of a set of shared negative samples. A banded matrix
gives each (word, context) pair its distance weight, which is the expectation over the random window
radii of the CPU trainer. A step sums the gradients of a batch of tiles. Frequent words occur many
times in a batch, so each row's learning rate is limited by the sum of its gradient coefficients.
"""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
import torch
from torch.nn import functional

from synwalk.cooccurrence.weighting import compute_distance_weights
from synwalk.corpus.stream import BOUNDARY_ID
from synwalk.corpus.subsample import NO_PAIRS_MESSAGE, compute_keep_probabilities
from synwalk.errors import InputError
from synwalk.optim.epochs import run_epochs
from synwalk.runtime.runtime import Runtime
from synwalk.utils.arrays import Array
from synwalk.words.settings import NCE, NEGATIVE_SAMPLING, WordSettings
from synwalk.words.skipgram import SkipGramTrainer
from synwalk.words.trainer import TokenStream
from synwalk.words.word2vec import (
    Word2VecParameters,
    Word2VecTrainer,
    compute_negative_distribution,
)

_TILE_TOKENS = 32
_MIN_SHARED_NEGATIVES = 16
_COLUMN_ALIGNMENT = 16  # of a tile's score matrix, for the tensor cores
_MIN_BATCH_TILES = 32
_MAX_BATCH_SCORES = 1 << 20
_MIN_STEP_COUNT = 4000  # over all epochs; a small corpus gets small batches
_MAX_STEP = 0.4  # the limit on a row's learning rate times the sum of its gradient coefficients
_SPAN_TOKENS = 1 << 20  # the unit of upload
_CHUNK_SPANS = 32  # spans whose tiles are shuffled together, which bounds the GPU's memory


class GpuSkipGramTrainer(Word2VecTrainer):
    """The reported loss is the mean for one (word, context) pair, as on the CPU."""

    defaults = SkipGramTrainer.defaults
    needs_bias = True

    def supports_objective(self, objective: str | None) -> bool:
        return objective in (None, NEGATIVE_SAMPLING, NCE)

    def get_cache_tag(self, runtime: Runtime) -> str:
        return runtime.device.key

    def optimize_parameters(
        self,
        parameters: Word2VecParameters,
        data: TokenStream,
        settings: WordSettings,
        rng: np.random.Generator,
        runtime: Runtime,
    ) -> list[float]:
        optimizer = _TileOptimizer(parameters, data, settings, rng, runtime)
        state = optimizer.inputs, optimizer.outputs
        with _enable_tf32():
            losses = run_epochs(
                settings.epochs, optimizer.run_epoch, runtime, "learning_rate", state, rng
            )
        parameters.inputs[:], parameters.outputs[:] = map(runtime.device.to_numpy, state)
        return losses


class _TileBatches(NamedTuple):
    """A chunk's tiles in random order, as tensors of shape (steps, batch tiles, ...).

    Attributes:
        output_rows: The word ids of a tile with `window` tokens on each side, then its negatives.
        document_ids: One for each of those tokens. A boundary has an id that no other token has.
    """

    output_rows: Any
    document_ids: Any


class _TileOptimizer:
    """Minibatch gradient descent over tiles, with a learning rate that decays linearly to 0."""

    def __init__(
        self,
        parameters: Word2VecParameters,
        data: TokenStream,
        settings: WordSettings,
        rng: np.random.Generator,
        runtime: Runtime,
    ) -> None:
        self._word_ids, self._settings = data.word_ids, settings
        self._rng, self._runtime = rng, runtime
        to_device = runtime.device.to_device
        self.inputs, self.outputs, self._biases = map(to_device, parameters)

        keep_probabilities = compute_keep_probabilities(data.word_counts, settings.subsample)
        # BOUNDARY_ID is -1, which indexes the appended probability.
        self._keep_probabilities = to_device(np.append(keep_probabilities, 1).astype(np.float32))
        distribution = compute_negative_distribution(data.word_counts, settings.smoothing)
        self._negative_cdf = to_device(np.cumsum(distribution)[:-1])

        self._context_count = _TILE_TOKENS + 2 * settings.window
        min_column_count = self._context_count + _MIN_SHARED_NEGATIVES
        column_count = math.ceil(min_column_count / _COLUMN_ALIGNMENT) * _COLUMN_ALIGNMENT
        self._negative_count = column_count - self._context_count
        self._band = to_device(_build_band_matrix(settings))
        is_context = np.arange(column_count) < self._context_count
        self._signs = to_device(np.where(is_context, 1, -1).astype(np.float32))

        total_tile_count = settings.epochs * (keep_probabilities @ data.word_counts) / _TILE_TOKENS
        max_batch_tiles = _MAX_BATCH_SCORES // (_TILE_TOKENS * column_count)
        batch_tiles = min(int(total_tile_count / _MIN_STEP_COUNT), max_batch_tiles)
        self._batch_tiles = max(batch_tiles, _MIN_BATCH_TILES)
        self._total_loss, self._total_pair_weight = to_device(np.zeros(2))
        self._run_step = runtime.device.capture_graph(self._update_parameters)

    def run_epoch(self, epoch: int) -> float:
        """Train on the whole corpus once, and return the mean loss of a pair."""
        settings, device = self._settings, self._runtime.device
        span_starts = self._rng.permutation(np.arange(0, len(self._word_ids), _SPAN_TOKENS))
        chunks = np.array_split(span_starts, math.ceil(len(span_starts) / _CHUNK_SPANS))
        self._total_loss.zero_()
        self._total_pair_weight.zero_()
        for index, chunk in enumerate(chunks):
            batches = self._generate_batches(chunk)
            chunk_progress = np.linspace(index, index + 1, len(batches.output_rows), endpoint=False)
            completed_fractions = (epoch + chunk_progress / len(chunks)) / settings.epochs
            rates = (settings.learning_rate * (1 - completed_fractions)).astype(np.float32)
            for step_inputs in zip(*batches, device.to_device(rates), strict=True):
                self._run_step(*step_inputs)
            self._runtime.progress.report_progress(1 / len(chunks))
        if not self._total_pair_weight:
            raise InputError(NO_PAIRS_MESSAGE)
        return float(self._total_loss / self._total_pair_weight)

    def _generate_batches(self, span_starts: Array) -> _TileBatches:
        """Upload and subsample the spans, cut them into tiles, and draw the negative samples."""
        device, window = self._runtime.device, self._settings.window
        generator = torch.Generator(device.name).manual_seed(int(self._rng.integers(2**63)))
        random_options: dict[str, Any] = {"generator": generator, "device": device.name}
        spans = [
            device.to_device(self._word_ids[start : start + _SPAN_TOKENS]) for start in span_starts
        ]
        tokens = torch.cat([functional.pad(span, (0, 1), value=BOUNDARY_ID) for span in spans])
        tokens = tokens[
            torch.rand(len(tokens), **random_options) < self._keep_probabilities[tokens]
        ]
        padding = -len(tokens) % (self._batch_tiles * _TILE_TOKENS)
        tokens = functional.pad(tokens, (window, padding + window), value=BOUNDARY_ID)
        is_boundary = (tokens == BOUNDARY_ID).int()
        document_ids = 2 * is_boundary.cumsum(0, dtype=torch.int32) - is_boundary

        context_rows = tokens.clamp(min=0).unfold(0, self._context_count, _TILE_TOKENS)
        order = torch.randperm(len(context_rows), **random_options).view(-1, self._batch_tiles)
        draws = torch.rand(
            *order.shape, self._negative_count, dtype=torch.float64, **random_options
        )
        negative_rows = torch.searchsorted(self._negative_cdf, draws, out_int32=True)
        return _TileBatches(
            torch.cat([context_rows[order], negative_rows], 2),
            document_ids.unfold(0, self._context_count, _TILE_TOKENS)[order],
        )

    def _update_parameters(self, output_rows: Any, document_ids: Any, learning_rate: Any) -> None:
        """Take one step on a batch of `_TileBatches`, and add its loss to the epoch's total."""
        settings = self._settings
        centres = slice(settings.window, settings.window + _TILE_TOKENS)
        input_rows = output_rows[:, centres].contiguous()
        inputs = functional.embedding(input_rows, self.inputs)
        outputs = functional.embedding(output_rows, self.outputs)

        pair_weights = self._band * (document_ids[:, centres, None] == document_ids[:, None])
        centre_weights = pair_weights.sum(2, keepdim=True)
        negative_weights = centre_weights * (settings.negatives / self._negative_count)
        weights = torch.cat(
            [pair_weights, negative_weights.expand(-1, -1, self._negative_count)], 2
        )

        # -sign x (score + bias), whose softplus is the loss.
        bias_terms = (self._biases[output_rows] * -self._signs)[:, None]
        errors = torch.addcmul(bias_terms, inputs @ outputs.mT, self._signs, value=-1)
        self._total_loss += functional.softplus(errors).flatten() @ weights.flatten()
        self._total_pair_weight += centre_weights.sum()

        magnitudes = weights * errors.sigmoid()
        coefficients = magnitudes * self._signs
        input_rates = self._limit_rates(input_rows, magnitudes.sum(2), learning_rate)
        output_rates = self._limit_rates(output_rows, magnitudes.sum(1), learning_rate)
        input_steps = (coefficients * input_rates[:, :, None]) @ outputs
        output_steps = (coefficients * output_rates[:, None]).mT @ inputs
        if settings.l2:
            context_weights = functional.pad(pair_weights.sum(1), (0, self._negative_count))
            input_steps -= settings.l2 * input_rates[:, :, None] * centre_weights * inputs
            output_steps -= settings.l2 * (output_rates * context_weights)[:, :, None] * outputs
        self.inputs.index_add_(0, input_rows.flatten(), input_steps.flatten(0, 1))
        self.outputs.index_add_(0, output_rows.flatten(), output_steps.flatten(0, 1))

    def _limit_rates(self, rows: Any, magnitudes: Any, learning_rate: Any) -> Any:
        """Return the learning rate of each element of `rows`, given its gradient `magnitudes`."""
        totals = torch.zeros_like(self._biases).index_add_(0, rows.flatten(), magnitudes.flatten())
        return torch.minimum(_MAX_STEP / totals[rows], learning_rate)


def _build_band_matrix(settings: WordSettings) -> Array:
    """Return the float32 distance weights between a tile's tokens (rows) and contexts (columns)."""
    window = settings.window
    distances = np.abs(np.arange(-window, _TILE_TOKENS + window) - np.arange(_TILE_TOKENS)[:, None])
    weights = np.pad(compute_distance_weights(settings.weighting, window), (1, _TILE_TOKENS))
    return weights[distances].astype(np.float32)


@contextmanager
def _enable_tf32() -> Iterator[None]:
    """Let float32 matrix products use the tensor cores."""
    matmul = torch.backends.cuda.matmul
    previous_precision, matmul.fp32_precision = matmul.fp32_precision, "tf32"
    try:
        yield
    finally:
        matmul.fp32_precision = previous_precision
