"""`synwalk.reproduce`: the experiments of Frandsen and Ge (2019), on any corpus."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from synwalk.errors import InputError
from synwalk.evaluation.datasets import read_dataset
from synwalk.evaluation.datasets.records import LabelledTexts
from synwalk.pipeline.training import train
from synwalk.runtime.progress import ProgressCallback
from synwalk.theory.checks import verify
from synwalk.theory.figure import check_figure_path
from synwalk.theory.paper_tables import format_findings, format_paper_tables
from synwalk.theory.report import Report
from synwalk.utils.files import DEFAULT_ENCODING, PathLike
from synwalk.utils.provenance import check_replaceable, write_output

_WORD_MODELS = ("randwalk", "glove", "cbow")


def reproduce(
    corpus: PathLike | Iterable[Path],
    output: PathLike,
    *,
    ratings: PathLike,
    sentiment: Sequence[PathLike] = (),
    text_field: str | None = None,
    format: str | None = None,
    encoding: str | None = None,
    documents: str | None = None,
    parser: str | None = None,
    min_count: int | None = None,
    dim: int | None = None,
    rank: int | None = None,
    epochs: int | None = None,
    seed: int | None = None,
    threads: int | None = None,
    memory: str | None = None,
    device: str | None = None,
    work: PathLike | None = None,
    force: bool = False,
    progress: ProgressCallback | None = None,
) -> Path:
    """Train the paper's three models, and write its Tables 1 to 9 and Figure 2.

    Args:
        corpus: As in `train`.
        output: The directory for the models, `tables.md` and `figure-2.png`.
        ratings: Mitchell and Lapata's (2010) ratings, as published.
        sentiment: JSON Lines files of labelled texts, for Table 9.
        text_field: The column of a table that holds the text.
        format: The corpus files' format.
        encoding: The corpus files' encoding.
        documents: What a document is in plain text.
        parser: What finds the syntactic pairs.
        min_count: The minimum count of a vocabulary word. Default: the paper's 1,000.
        dim: The dimension of the vectors. Default: the paper's 300.
        rank: The CP rank of each tensor. Default: the paper's 1,000.
        epochs: Passes of each word model.
        seed: The same seed gives the same models.
        threads: The number of threads.
        memory: A memory limit for training, such as "4GB".
        device: "cpu" or "cuda".
        work: The work directory that the three models share. Default: OUTPUT/work.
        force: Replace a table file or figure that synwalk did not write.
        progress: Called with a `Progress` event as each stage advances.

    Returns:
        The path of `tables.md`.

    Raises:
        InputError: The corpus or a data set is unreadable, or a data set is of the wrong type.
        OptionError: An option is invalid, or the "plots" extra is not installed.
        OutputError: An output file cannot be written or replaced.
    """
    output_directory = Path(output)
    figure_path, tables_path = output_directory / "figure-2.png", output_directory / "tables.md"
    check_figure_path(figure_path, force=force)
    check_replaceable(tables_path, force=force)
    _check_datasets(Path(ratings), [Path(path) for path in sentiment])
    if isinstance(corpus, Iterable) and not isinstance(corpus, str):
        corpus = list(corpus)  # it is read once per model
    work = work or output_directory / "work"
    models = {
        word_model: train(
            corpus,
            output_directory / word_model,
            preset="paper",
            words=word_model,
            rescale=True,
            text_field=text_field,
            format=format,
            encoding=encoding,
            documents=documents,
            parser=parser,
            min_count=min_count,
            dim=dim,
            rank=rank,
            epochs=epochs,
            seed=seed,
            threads=threads,
            memory=memory,
            device=device,
            work=work,
            progress=progress,
        )
        for word_model in _WORD_MODELS
    }
    report = verify(models["randwalk"], work=work)
    Report(partitions=report.partitions).draw(figure_path, force=force)
    tables = format_paper_tables(models, ratings, sentiment)
    with write_output(tables_path, force=force) as file:
        file.write(f"{tables}\n{format_findings(report.findings, figure_path.name)}".encode())
    return tables_path


def _check_datasets(ratings_path: Path, sentiment_paths: list[Path]) -> None:
    """Read the data sets once before training, so that a bad one is reported immediately."""
    ratings = read_dataset(ratings_path, DEFAULT_ENCODING)
    if not (isinstance(ratings, list) and ratings[0].raters):
        raise InputError(f"{ratings_path} is not in the layout of Mitchell and Lapata's ratings.")
    for path in sentiment_paths:
        if not isinstance(read_dataset(path, DEFAULT_ENCODING), LabelledTexts):
            raise InputError(f"{path} is not JSON Lines of texts and labels.")
