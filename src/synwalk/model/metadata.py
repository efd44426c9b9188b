"""What a model records about its training. `serialization` maps these fields to JSON keys."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Self

type Setting = str | int | float | bool | None


@dataclass(frozen=True)
class TokenizerMetadata:
    """How the corpus was tokenized, and so how queries must be."""

    version: int
    lowercase: bool
    stop_words: tuple[str, ...] = ()
    language: str | None = None  # whose casing rules apply to every word


@dataclass(frozen=True)
class CorpusMetadata:
    """The size and identity of the training corpus."""

    document_count: int
    sentence_count: int
    token_count: int
    word_count: int
    fingerprint: str


@dataclass(frozen=True)
class TensorFitMetadata:
    """The settings of one tensor's fit, and its loss after each epoch."""

    rank: int
    seed: int
    epochs: int
    learning_rate: float
    dense: bool
    losses: tuple[float, ...]


@dataclass(frozen=True)
class ValidationMetadata:
    """One relation's self-check.

    Attributes:
        weights: The tuned weight of each composition method that has one.
        prior_weight: The weight k of the composed vector in the posterior.
        noise: An observed vector's squared error, times its context weight.
        held_out_count: The number of held-out phrases behind `scores`.
        scores: For each method, its "mrr" and its mean "cosine".
    """

    weights: Mapping[str, float]
    prior_weight: float
    noise: float
    held_out_count: int
    scores: Mapping[str, Mapping[str, float]]


@dataclass(frozen=True)
class RelationMetadata:
    """One relation's statistics.

    Attributes:
        occurrence_count: Its occurrences in the corpus.
        pair_count: Its distinct word pairs.
        observed_count: Phrases with an observed vector, if the tensor was fitted to those.
        triple_count: Nonzero (pair, context word) cells, if the tensor was fitted to those.
        fit: None if there were too few pairs for a tensor.
        validation: None if no phrase was held out.
    """

    occurrence_count: int
    pair_count: int
    observed_count: int | None = None
    triple_count: int | None = None
    fit: TensorFitMetadata | None = None
    validation: ValidationMetadata | None = None


@dataclass(frozen=True)
class ModelMetadata:
    """Everything in a model but its arrays.

    Attributes:
        tokenizer: The tokenizer's version and options.
        settings: The resolved training options, by their public names.
        corpus: None for a vector file.
        losses: The word model's mean loss in each epoch.
        relations: The statistics of each relation, by name.
        notices: The notices that training emitted.
        default_method: The composition method of a query that names none.
        format_version: The format in which the model was saved, or None if it was not loaded.
    """

    tokenizer: TokenizerMetadata
    settings: Mapping[str, Setting] = field(default_factory=dict)
    corpus: CorpusMetadata | None = None
    losses: tuple[float, ...] = ()
    relations: Mapping[str, RelationMetadata] = field(default_factory=dict)
    notices: tuple[str, ...] = ()
    default_method: str = "additive"
    format_version: int | None = None

    def add_settings(self, **settings: Setting) -> Self:
        """Return a copy that also records `settings`."""
        return replace(self, settings={**self.settings, **settings})

    @property
    def min_count(self) -> int:
        """The minimum count of a vocabulary word; 0 if every word of a vector file was kept."""
        return int(self.settings.get("min_count") or 0)

    @property
    def window(self) -> int:
        return int(self.settings.get("window") or 0)

    @property
    def seed(self) -> int:
        return int(self.settings.get("seed") or 0)

    @property
    def word_model(self) -> str:
        """The name of the word trainer, or "pretrained"."""
        return str(self.settings["words"])

    @property
    def method_weights(self) -> dict[str, Mapping[str, float]]:
        """For each relation that the self-check tuned, the weight of each method."""
        return {
            name: relation.validation.weights
            for name, relation in self.relations.items()
            if relation.validation
        }
