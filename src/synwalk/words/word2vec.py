"""What skip-gram and CBOW share: their parameters, and the approximations of the full softmax.

For an input vector u and a target word w, with k negative samples n drawn from
q(n) ~ count(n) ^ smoothing, the loss is

    negative sampling      -log sigmoid(u . v_w + b) - k E[log sigmoid(-u . v_n - b)]
    NCE                    the same, with b = log p(w) - log(k q(w)) for each output word w, so
                           that the model is P(w | u) = p(w) exp(u . v_w), for word frequencies p
    hierarchical softmax   -log sigmoid(+-u . v_node), summed along w's path in a Huffman tree

Negative sampling has b = 0, as in word2vec, so its vectors learn the shift -log k through a large
common component. It has b = -log k where that component is harmful or missing: in large batches,
and when training starts from centred vectors.
"""

from abc import abstractmethod
from typing import ClassVar, NamedTuple

import numpy as np

from synwalk.runtime.kernels import allocate_padded, pad_rows
from synwalk.runtime.runtime import Runtime
from synwalk.utils.arrays import Array
from synwalk.words.settings import HIERARCHICAL_SOFTMAX, NCE, NEGATIVE_SAMPLING, WordSettings
from synwalk.words.trainer import TokenStream, WordTrainer, WordVectors

_OUTPUT_VECTOR_WEIGHT = 0.3
_INITIAL_INPUT_NORM = 2.0  # typical of trained vectors
_INITIAL_OUTPUT_NORM = 1.0


class Word2VecParameters(NamedTuple):
    """The model. Output rows are words or, with hierarchical softmax, inner nodes of the tree.

    Attributes:
        inputs: (vocabulary_size, padded dim) float32.
        outputs: (vocabulary_size, padded dim) float32.
        biases: (vocabulary_size,) float32 constants added to the scores of each output row.
    """

    inputs: Array
    outputs: Array
    biases: Array


class Word2VecTrainer(WordTrainer[TokenStream]):
    """Initializes the parameters and extracts the word vectors; a subclass optimizes them."""

    data_type = TokenStream
    needs_bias: ClassVar[bool] = False
    """Whether negative sampling always has b = -log k."""

    @abstractmethod
    def optimize_parameters(
        self,
        parameters: Word2VecParameters,
        data: TokenStream,
        settings: WordSettings,
        rng: np.random.Generator,
        runtime: Runtime,
    ) -> list[float]:
        """Update `parameters` in place, and return the mean loss of each epoch."""

    def fit(
        self,
        data: TokenStream,
        settings: WordSettings,
        runtime: Runtime,
        initial_vectors: Array | None = None,
    ) -> WordVectors:
        rng = np.random.default_rng(settings.seed)
        has_bias = self.needs_bias or initial_vectors is not None
        parameters = initialize_parameters(data.word_counts, settings, rng, has_bias)
        if initial_vectors is not None:
            parameters.inputs[:, : settings.dim] += _INITIAL_INPUT_NORM * initial_vectors
            if settings.objective != HIERARCHICAL_SOFTMAX:
                parameters.outputs[:, : settings.dim] = _INITIAL_OUTPUT_NORM * initial_vectors
        losses = self.optimize_parameters(parameters, data, settings, rng, runtime)
        return WordVectors(_extract_vectors(parameters, settings), losses)

    def get_applicable_options(self, objective: str | None = None) -> set[str]:
        unused = {"negatives", "smoothing"} if objective == HIERARCHICAL_SOFTMAX else set()
        return set(self.defaults) - unused


def compute_negative_distribution(word_counts: Array, smoothing: float) -> Array:
    """Return q, the (vocabulary_size,) float64 probabilities of the negative samples."""
    smoothed_counts = word_counts**smoothing
    return smoothed_counts / smoothed_counts.sum()


def initialize_parameters(
    word_counts: Array, settings: WordSettings, rng: np.random.Generator, has_bias: bool = False
) -> Word2VecParameters:
    """Return small uniform input vectors, zero output vectors, and the objective's biases."""
    vocabulary_size, dim = len(word_counts), settings.dim
    inputs = pad_rows((rng.random((vocabulary_size, dim), np.float32) - 0.5) * (2 / dim))
    biases = np.zeros(vocabulary_size, np.float32)
    if settings.objective == NCE:
        distribution = compute_negative_distribution(word_counts, settings.smoothing)
        biases[:] = np.log(word_counts / word_counts.sum() / (settings.negatives * distribution))
    elif settings.objective == NEGATIVE_SAMPLING and has_bias:
        biases[:] = -np.log(settings.negatives)
    return Word2VecParameters(inputs, allocate_padded(vocabulary_size, dim), biases)


def _extract_vectors(parameters: Word2VecParameters, settings: WordSettings) -> Array:
    """Return the centred sums of the input vectors and, if they are words', 0.3 x the outputs."""
    vectors = parameters.inputs[:, : settings.dim].copy()
    if settings.objective != HIERARCHICAL_SOFTMAX:
        vectors += np.float32(_OUTPUT_VECTOR_WEIGHT) * parameters.outputs[:, : settings.dim]
    vectors -= vectors.mean(0)
    return vectors
