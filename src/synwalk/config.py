"""The options of a training run: each one's default, valid values, help text and applicability."""

import math
import os
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, fields, replace
from typing import Any, Self

from synwalk.cooccurrence.weighting import WEIGHTINGS
from synwalk.corpus.documents import DOCUMENT_SEPARATORS
from synwalk.corpus.readers.registry import FORMAT_NAMES
from synwalk.errors import OptionError, check_choice
from synwalk.runtime.device import DEVICES
from synwalk.runtime.memory import parse_size
from synwalk.tensors.settings import check_tensor_size
from synwalk.text.normalizer import TokenNormalizer
from synwalk.text.relations import RELATION_NAMES
from synwalk.text.stopwords import load_stop_words
from synwalk.utils.files import DEFAULT_ENCODING, PathLike, normalize_encoding
from synwalk.utils.options import (
    declare_choice,
    declare_flag,
    declare_number,
    declare_path,
    declare_text,
    get_option_spec,
)
from synwalk.words.registry import DEFAULT_WORD_MODEL, WORD_MODEL_NAMES, get_word_trainer
from synwalk.words.settings import DEFAULT_WINDOW, OBJECTIVES, WORD_OPTION_NAMES

_MAX_DEFAULT_DIM = 300
_MAX_DENSE_DIM = 128

# The headings of `synwalk train --help`, in order.
_MAIN = "Options"
_INPUT = "Reading the corpus"
_WORDS = "Word vectors"
_TENSORS = "Phrases and tensors"
_RESOURCES = "Resources"
_RESEARCH = "Research"

_TENSOR_OPTIONS = (
    "rank",
    "tensor_epochs",
    "tensor_learning_rate",
    "tensor_objective",
    "core",
    "rescale",
    "joint",
)


@dataclass(frozen=True)
class Preset:
    """A named set of defaults.

    Attributes:
        options: Values of options that the caller does not give.
        relations: The relations that get a tensor.
        drops_stop_words: English stop words are dropped, unless `stop_words` names others.
        mines_terms: Contiguous terms are mined, in addition to the syntactic pairs.
        default_method: The model's composition method, if it has tensors. None: the best one.
    """

    options: Mapping[str, Any]
    relations: tuple[str, ...] = RELATION_NAMES
    drops_stop_words: bool = False
    mines_terms: bool = True
    default_method: str | None = None


PRESETS = {
    "paper": Preset(
        options={
            "words": "randwalk",
            "dim": 300,
            "rank": 1000,
            "window": 5,
            "min_count": 1000,
            "tensor_objective": "counts",
        },
        relations=("adjective-noun", "verb-object"),
        drops_stop_words=True,
        mines_terms=False,
        default_method="tensor",
    )
}
_NO_PRESET = Preset({})


def _validate_parser(name: str, value: Any) -> Any:
    if not (isinstance(value, str) and value.startswith("spacy:") and value != "spacy:"):
        check_choice(name, value, ("auto", "builtin", "none", "spacy:NAME_OR_DIRECTORY"))
    return value


def _validate_name(name: str, value: Any) -> Any:
    if not (isinstance(value, str) and value.strip()):
        raise OptionError(f"`{name}` must be a name; got {value!r}.")
    return value


def _validate_teacher(name: str, value: Any) -> Any:
    return value if isinstance(value, os.PathLike) else _validate_name(name, value)


def _validate_scheduler(name: str, value: Any) -> Any:
    if not (isinstance(value, str) or hasattr(value, "wait_for_workers")):
        raise OptionError(
            f"`{name}` must be an address, or a Dask client or cluster; got {value!r}."
        )
    return value


@dataclass(frozen=True)
class TrainingConfig:
    """The checked options of `synwalk.train`. None means a default that depends on the corpus.

    The command line's options are generated from these fields.
    """

    text_field: str | None = declare_text(
        None, _MAIN, "The column of a table that holds the text. Default: text.", _validate_name
    )
    parser: str = declare_text(
        "auto",
        _MAIN,
        "What finds syntactic pairs: auto (the built-in parser, on English sentences only), "
        "builtin, none or spacy:NAME_OR_DIRECTORY.",
        _validate_parser,
    )
    min_count: int | None = declare_number(
        None, _MAIN, "The minimum count of a vocabulary word. Default: by corpus size.", 1, 10**12
    )
    dim: int | None = declare_number(
        None, _MAIN, "The dimension of the vectors. Default: by corpus size.", 1, 4096
    )
    teacher: PathLike | None = declare_text(
        None,
        _MAIN,
        "Distil this sentence transformer into the model, such as "
        "sentence-transformers/all-MiniLM-L6-v2.",
        _validate_teacher,
        "NAME",
    )

    format: str | None = declare_choice(
        None, _INPUT, "The files' format. Default: by suffix or content.", FORMAT_NAMES
    )
    encoding: str = declare_text(
        DEFAULT_ENCODING, _INPUT, "The files' encoding.", lambda _, value: normalize_encoding(value)
    )
    documents: str = declare_choice(
        "paragraph", _INPUT, "What counts as a document in plain text.", DOCUMENT_SEPARATORS
    )
    on_error: str = declare_choice(
        "error",
        _INPUT,
        "Stop at an invalid row, sentence or byte, or skip and count it.",
        ("error", "skip"),
    )
    lowercase: bool = declare_flag(
        True, _INPUT, "Whether words are lower-cased, as they are by default."
    )
    stop_words: PathLike | None = declare_path(_INPUT, "A file of words to drop.")
    keep_identifiers: bool = declare_flag(
        False,
        _INPUT,
        "Keep e-mail addresses, URLs and tokens with five or more digits that occur fewer than "
        "20 times. The model then reveals them.",
    )

    words: str = declare_choice(DEFAULT_WORD_MODEL, _WORDS, "The word model.", WORD_MODEL_NAMES)
    vectors: PathLike | None = declare_path(_WORDS, "Use the word vectors in this file.")
    base_model: PathLike | None = declare_path(
        _WORDS, "Stay in this model's vector space, and keep its words and terms.", "MODEL"
    )
    window: int = declare_number(DEFAULT_WINDOW, _WORDS, "Context words on each side.", 1, 1000)
    weighting: str | None = declare_choice(
        None, _WORDS, "The weight of a context word by its distance.", WEIGHTINGS
    )
    subsample: float | None = declare_number(
        None, _WORDS, "Downsample words above this relative frequency; 0 is off.", 0.0, 1
    )
    epochs: int | None = declare_number(None, _WORDS, "Passes over the corpus.", 1, 100_000)
    learning_rate: float | None = declare_number(
        None, _WORDS, "The initial learning rate.", 1e-12, 1e9
    )
    l2: float | None = declare_number(None, _WORDS, "The L2 penalty on word vectors.", 0.0, 1)
    objective: str | None = declare_choice(
        None, _WORDS, "The approximation of the softmax.", OBJECTIVES
    )
    negatives: int | None = declare_number(
        None, _WORDS, "Negative samples for each prediction.", 1, 100
    )
    smoothing: float | None = declare_number(
        None, _WORDS, "The exponent on the counts of negative samples or contexts.", 0.0, 1
    )
    shift: float | None = declare_number(
        None, _WORDS, "pmi-svd subtracts this number's logarithm from each PMI.", 1e-3, 1e6
    )
    share_forms: float | None = declare_number(
        None, _WORDS, "How far skip-gram moves a word towards its other forms; 0 is off.", 0.0, 10
    )

    rank: int | None = declare_number(
        None, _TENSORS, "The CP rank of each tensor. Default: by its number of pairs.", 1, 16384
    )
    tensor_epochs: int | None = declare_number(
        None, _TENSORS, "Epochs for each tensor.", 1, 100_000
    )
    tensor_learning_rate: float | None = declare_number(
        None, _TENSORS, "Adam's peak learning rate for the tensors.", 1e-12, 1e9
    )

    seed: int = declare_number(0, _RESOURCES, "The same seed gives the same model.", 0, 2**63 - 1)
    threads: int | None = declare_number(
        None, _RESOURCES, "The number of threads. Default: one for each core.", 1, 1024
    )
    memory: int | None = declare_text(
        None, _RESOURCES, "A memory limit, such as 4GB.", lambda _, value: parse_size(value), "SIZE"
    )
    device: str = declare_choice("cpu", _RESOURCES, "Where matrix products run.", DEVICES)
    scheduler: Any = declare_text(
        None, _RESOURCES, "The address of a Dask scheduler.", _validate_scheduler, "ADDRESS"
    )
    work: PathLike | None = declare_path(
        _RESOURCES, "The work directory. Default: MODEL.work.", "DIR"
    )

    preset: str | None = declare_choice(
        None, _RESEARCH, "Use Frandsen and Ge's recipe and sizes.", PRESETS
    )
    tensor_objective: str = declare_choice(
        "observed", _RESEARCH, "What the tensors are fitted to.", ("observed", "counts", "pmi3")
    )
    core: str = declare_choice("cp", _RESEARCH, "The form of the tensors.", ("cp", "dense"))
    rescale: bool = declare_flag(
        False, _RESEARCH, "Give each word its RAND-WALK norm inside the tensors."
    )
    joint: bool = declare_flag(False, _RESEARCH, "Train the word vectors with the tensors.")

    @classmethod
    def from_overrides(cls, overrides: Mapping[str, Any]) -> Self:
        """Return the defaults, overridden by the preset and then by `overrides` that are not None.

        Raises:
            OptionError: An option is unknown, is out of range, or would have no effect.
        """
        specs = {field.name: get_option_spec(field) for field in fields(cls)}
        if unknown_names := sorted(overrides.keys() - specs.keys()):
            raise OptionError(f"There is no option `{unknown_names[0]}`.")
        explicit = {
            name: specs[name].validate(name, value)
            for name, value in overrides.items()
            if value is not None
        }
        preset = PRESETS.get(explicit.get("preset", ""), _NO_PRESET)
        config = cls(**_imply_options(explicit) | dict(preset.options) | explicit)
        config._check_combination()
        for names, cause in config._list_inapplicable_options():
            if ignored := [name for name in names if explicit.get(name, False) is not False]:
                raise OptionError(f"`{ignored[0]}` does not apply with {cause}.")
        if config.vectors is not None:  # the file decides the dimension, not the preset
            config = replace(config, dim=explicit.get("dim"))
        config.check_dense_dim(config.dim or 0)
        check_tensor_size(config.dim or 0, config.rank or 0)
        return config

    @property
    def resolved_preset(self) -> Preset:
        return PRESETS.get(self.preset or "", _NO_PRESET)

    @property
    def relations(self) -> tuple[str, ...]:
        """The syntactic relations that get a tensor."""
        return () if self.parser == "none" else self.resolved_preset.relations

    def check_dense_dim(self, dim: int) -> None:
        """Raise OptionError if a dense core of dimension `dim` would be too large."""
        if self.core == "dense" and dim > _MAX_DENSE_DIM:
            raise OptionError(
                f"A dense core of dimension {dim} has {dim**3:,} entries, and fitting it takes "
                f"{100 * dim**3 / 1e9:.1f} GB. The limit is `dim={_MAX_DENSE_DIM}`; or use "
                '`core="cp"`.'
            )

    def create_normalizer(self) -> TokenNormalizer:
        use_english = self.resolved_preset.drops_stop_words
        stop_words = load_stop_words(self.stop_words, use_english, self.encoding)
        return TokenNormalizer(self.lowercase, stop_words)

    def resolve_min_count(self, corpus_word_count: int) -> int:
        """Return `min_count`, or its default. With `vectors`, 0 keeps every word of the file."""
        if self.vectors is not None:
            return self.min_count or 0
        return self.min_count or min(max(round(math.sqrt(corpus_word_count) / 300), 2), 100)

    def resolve_dim(self, corpus_word_count: int) -> int:
        """Return `dim`, or its default for a corpus of this size."""
        max_dim = _MAX_DENSE_DIM // 2 if self.core == "dense" else _MAX_DEFAULT_DIM
        if self.teacher is not None:
            return self.dim or max_dim
        scaled_dim = 10 * round(10 * (corpus_word_count / 2e6) ** 0.3)
        return self.dim or min(max(scaled_dim, 20), max_dim)

    def _check_combination(self) -> None:
        if self.joint and (self.words != "randwalk" or self.vectors or not self.relations):
            raise OptionError(
                "`joint` trains RAND-WALK vectors with the tensors, so it needs both."
            )
        if self.scheduler is not None and self.device != "cpu":
            raise OptionError('Choose either `scheduler` or `device="cuda"`.')

    def _list_inapplicable_options(self) -> Iterator[tuple[Collection[str], str]]:
        """Yield the options that would have no effect, each group with its cause."""
        if self.base_model is not None:
            yield ("vectors", "joint"), "`base_model`"
        if self.vectors is not None:
            yield ("words", *WORD_OPTION_NAMES), "`vectors`"
            if self.parser == "none":
                yield ("window",), '`vectors` and `parser="none"`'
        trainer = get_word_trainer(self.words)
        for objective, cause in ((None, "words"), (self.objective, "objective")):
            applicable = trainer.get_applicable_options(objective)
            names = [name for name in WORD_OPTION_NAMES if name not in applicable]
            yield names, f'`{cause}="{getattr(self, cause)}"`'
        if self.parser == "none":
            yield _TENSOR_OPTIONS, '`parser="none"`'
        if self.tensor_objective == "observed":
            yield ("rescale", "joint"), '`tensor_objective="observed"`'
        if self.teacher is not None:
            yield ("vectors", "preset", "tensor_objective", "rescale", "joint"), "`teacher`"
        if self.core == "dense":
            yield ("rank",), '`core="dense"`'


def _imply_options(explicit: Mapping[str, Any]) -> dict[str, Any]:
    """Return the defaults that the research options change."""
    implied = {}
    if explicit.get("joint"):
        implied["words"] = "randwalk"
    if explicit.get("joint") or explicit.get("rescale"):
        implied["tensor_objective"] = "counts"
    return implied


def apply_overrides[T: Any](settings: T, **values: Any) -> T:
    """Return a copy of the dataclass `settings` with those `values` that are not None."""
    return replace(settings, **{name: value for name, value in values.items() if value is not None})
