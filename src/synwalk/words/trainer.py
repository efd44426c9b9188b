"""The interface that every word trainer implements."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np

from synwalk.runtime.runtime import Runtime
from synwalk.utils.arrays import Array
from synwalk.words.settings import DEFAULT_WINDOW, WordSettings

_SMALL_CORPUS_TOKENS = 2_000_000
_MAX_EPOCH_MULTIPLIER = 10


@dataclass(frozen=True)
class TokenStream:
    """The corpus as a sequence of word ids.

    Attributes:
        word_ids: (tokens,) int32, with `BOUNDARY_ID` before, between and after documents.
        word_counts: (vocabulary_size,) int64, in descending order.
    """

    word_ids: Array
    word_counts: Array


@dataclass(frozen=True)
class WordVectors:
    """A trainer's result.

    Attributes:
        vectors: (vocabulary_size, dim) float32.
        losses: The mean loss of each epoch; empty if the trainer has no epochs.
    """

    vectors: Array
    losses: list[float]


class WordTrainer[Data](ABC):
    """A stateless algorithm that learns one vector for each vocabulary word.

    A subclass sets `data_type` and `defaults`, implements `fit`, and has a line in `registry`.

    Attributes:
        data_type: `TokenStream`, or `CsrCounts` for the lower triangle of the co-occurrence matrix.
        defaults: The default of each applicable option. `synwalk.train` refuses the other options.
        has_randwalk_scale: Whether squared norms of the vectors model log counts, as in RAND-WALK.
        matrix_count: Peak memory, in float32 matrices of shape (vocabulary_size, dim).
    """

    data_type: type[Data]
    defaults: ClassVar[Mapping[str, Any]]
    has_randwalk_scale: ClassVar[bool] = False
    matrix_count: ClassVar[int] = 8

    @abstractmethod
    def fit(
        self,
        data: Data,
        settings: WordSettings,
        runtime: Runtime,
        initial_vectors: Array | None = None,
    ) -> WordVectors:
        """Learn the word vectors.

        Args:
            data: An instance of `data_type`.
            settings: From `make_settings`, optionally through `adapt_settings`.
            runtime: Supplies threads, memory, the device, progress reporting and checkpoints.
            initial_vectors: (vocabulary_size, dim) float32 starting point, with a median norm of 1
                and zero rows for new words. A closed-form trainer ignores it.

        Raises:
            InputError: `data` has no word pair to learn from.
            TrainingError: The loss diverged.
        """

    def supports_objective(self, objective: str | None) -> bool:
        """Return False to leave `objective` (None: the default) to the model's CPU trainer."""
        return True

    def get_applicable_options(self, objective: str | None = None) -> set[str]:
        """Return the names in `WORD_OPTION_NAMES` that have an effect, given the `objective`."""
        return set(self.defaults)

    def make_settings(
        self, dim: int, seed: int = 0, window: int = DEFAULT_WINDOW, **overrides: Any
    ) -> WordSettings:
        """Return `defaults` with `overrides` applied, whatever the size of the corpus."""
        return WordSettings(dim, seed, window, **{**self.defaults, **overrides})

    def adapt_settings(
        self, settings: WordSettings, token_count: int, vocabulary_size: int
    ) -> WordSettings:
        """Adapt default `settings` to a corpus: a small one gets more epochs, less subsampling."""
        size_deficit = max(_SMALL_CORPUS_TOKENS / token_count, 1)
        epoch_multiplier = min(math.sqrt(size_deficit), _MAX_EPOCH_MULTIPLIER)
        threshold = float(f"{settings.subsample * size_deficit:.2g}")
        return replace(
            settings, epochs=round(settings.epochs * epoch_multiplier), subsample=min(threshold, 1)
        )

    def estimate_memory(self, vocabulary_size: int, settings: WordSettings) -> int:
        """Return the bytes of main memory that `fit` needs, apart from its data."""
        return self.matrix_count * vocabulary_size * settings.dim * np.dtype(np.float32).itemsize

    def get_cache_tag(self, runtime: Runtime) -> str:
        """Return a string that differs between runtimes on which `fit` gives different results."""
        return ""
