"""`synwalk.train`."""

from pathlib import Path
from typing import Any

from synwalk.config import TrainingConfig
from synwalk.pipeline.run import run_training
from synwalk.pipeline.stages.reading import Corpus
from synwalk.query.model import Model
from synwalk.runtime.progress import ProgressCallback
from synwalk.utils.files import PathLike


def train(
    corpus: Corpus,
    output: PathLike,
    *,
    text_field: str | None = None,
    parser: str | None = None,
    min_count: int | None = None,
    dim: int | None = None,
    teacher: PathLike | None = None,
    format: str | None = None,
    encoding: str | None = None,
    documents: str | None = None,
    on_error: str | None = None,
    lowercase: bool | None = None,
    stop_words: PathLike | None = None,
    keep_identifiers: bool | None = None,
    words: str | None = None,
    vectors: PathLike | None = None,
    base_model: PathLike | None = None,
    window: int | None = None,
    weighting: str | None = None,
    subsample: float | None = None,
    epochs: int | None = None,
    learning_rate: float | None = None,
    l2: float | None = None,
    objective: str | None = None,
    negatives: int | None = None,
    smoothing: float | None = None,
    shift: float | None = None,
    share_forms: float | None = None,
    rank: int | None = None,
    tensor_epochs: int | None = None,
    tensor_learning_rate: float | None = None,
    seed: int | None = None,
    threads: int | None = None,
    memory: str | None = None,
    device: str | None = None,
    scheduler: Any = None,
    work: PathLike | None = None,
    preset: str | None = None,
    tensor_objective: str | None = None,
    core: str | None = None,
    rescale: bool | None = None,
    joint: bool | None = None,
    progress: ProgressCallback | None = None,
) -> Model:
    """Learn word and phrase vectors from a corpus, save them, and open the model.

    An option that is None takes its default, which may depend on the corpus's size, the word model
    and `preset`. An option that would have no effect is an error.

    Args:
        corpus: One string or any number of `Path`s name files, directories, globs or URLs. Any
            other iterable holds documents, as strings, token lists or rows, and is read once.
        output: The model directory. It must be absent, empty or a model, which is replaced.
        text_field: The column of a table that holds the text. Default: "text".
        parser: What finds syntactic pairs: "auto" (default: the built-in parser, on English
            sentences only), "builtin", "none" or "spacy:NAME".
        min_count: The minimum count of a vocabulary word.
        dim: The dimension of the vectors.
        teacher: The hub name or directory of a sentence transformer to distil into the model.
            It needs the "teacher" extra, and makes the default `dim` 300.
        format: The files' format. Default: by suffix or content.
        encoding: The files' encoding. Default: "utf-8".
        documents: A document in plain text: "paragraph" (default), "line" or "file".
        on_error: "error" (default) stops at an invalid row, sentence or byte; "skip" skips or
            replaces it, and reports the count.
        lowercase: Whether words are lower-cased. Default: True.
        stop_words: A file of words to drop.
        keep_identifiers: Keep rare e-mail addresses, URLs and tokens with five or more digits.
        words: The word model: "skipgram" (default), "cbow", "glove", "pmi-svd" or "randwalk".
        vectors: A file of pretrained word vectors, used in place of a word model.
        base_model: A saved model. The new one stays in its vector space, and keeps its words and
            terms. It decides `dim`, and must have the same `lowercase` and `stop_words`.
        window: Context words on each side. Default: 5.
        weighting: The weight of a context word by distance: "flat", "linear" or "harmonic".
        subsample: Words above this relative frequency are downsampled; 0 is off.
        epochs: Passes of the word model.
        learning_rate: The word model's initial learning rate.
        l2: The L2 penalty on word vectors.
        objective: "negative-sampling" (default), "nce" or "hierarchical-softmax".
        negatives: Negative samples for each prediction.
        smoothing: The exponent on the counts of negative samples or contexts.
        shift: "pmi-svd" subtracts this number's logarithm from each PMI.
        share_forms: How far skip-gram moves a word towards its other forms; 0 is off.
        rank: The CP rank of each tensor.
        tensor_epochs: Epochs for each tensor.
        tensor_learning_rate: Adam's peak learning rate for the tensors.
        seed: The same seed gives the same model. Default: 0.
        threads: The number of threads. Default: one for each core.
        memory: A memory limit, such as "4GB". It does not change the model.
        device: "cpu" (default) or "cuda".
        scheduler: The address of a Dask scheduler, or a Dask client or cluster.
        work: The directory of cached stages, which holds the corpus's text. Default: OUTPUT.work.
        preset: "paper" selects Frandsen and Ge's recipe and sizes.
        tensor_objective: What tensors are fitted to: "observed" (default), "counts" or "pmi3".
        core: The form of the tensors: "cp" (default) or "dense".
        rescale: Give each word its RAND-WALK norm inside the tensors.
        joint: Train RAND-WALK vectors together with the tensors.
        progress: Called with a `Progress` event as each stage advances.

    Returns:
        The saved model.

    Raises:
        OptionError: An option is invalid, or the job cannot fit in memory or on disk.
        InputError: The corpus cannot be read, or is too small.
        ModelError: `output` exists and is not a model.
        TrainingError: Training diverged, or a file could not be written.
    """
    options = dict(locals())
    del options["corpus"], options["output"], options["progress"]
    return run_training(corpus, Path(output), TrainingConfig.from_overrides(options), progress)
