"""`synwalk.verify`: test the theory's assumptions and predictions on a trained model."""

from synwalk.cooccurrence.pairs import count_pair_contexts
from synwalk.cooccurrence.pmi import CooccurrenceMatrix, count_sentence_cooccurrences
from synwalk.errors import ModelError
from synwalk.pipeline.corpus_cache import CorpusCache
from synwalk.query.model import Model, resolve_model
from synwalk.runtime.runtime import open_runtime
from synwalk.text.relations import RELATION_NAMES
from synwalk.theory import assumptions, predictions
from synwalk.theory.checked_model import CheckedModel
from synwalk.theory.figure import Scatter
from synwalk.theory.report import Finding, Report
from synwalk.utils.files import PathLike

_PMI3_RELATION_COUNT = 2  # the paper has adjective-noun and verb-object


def verify(model: Model | PathLike, *, work: PathLike | None = None) -> Report:
    """Check which of the theory's assumptions and predictions hold for a model.

    Args:
        model: A trained model, or its directory.
        work: Its work directory, which the PMI checks read. Default: MODEL.work; if that does not
            hold the corpus, their verdict is "not checked".

    Returns:
        A finding for each check, and the data of the figure.

    Raises:
        ModelError: `model` is unreadable or is a vector file, or `work` does not hold its corpus.
    """
    model = resolve_model(model)
    if model.metadata.corpus is None:
        raise ModelError("A vector file has no word counts. Train a model to check the theory.")
    try:
        corpus: CorpusCache | ModelError = CorpusCache(model.path, model.metadata, work)
    except ModelError as error:
        if work is not None:
            raise
        corpus = error
    checked_model, report = CheckedModel(model.data), Report()
    _check_parameters(checked_model, report)
    if isinstance(corpus, ModelError):
        report.findings.append(Finding("PMI and PMI3", "not checked", str(corpus), {}))
    else:
        _check_cooccurrences(checked_model, corpus, report)
    return report


def _check_parameters(model: CheckedModel, report: Report) -> None:
    """Add the checks that need only the model to `report`."""
    with open_runtime() as runtime:
        for relation in model.tensors:
            report.findings.append(assumptions.check_bounded_tensor(model, relation, runtime))
    log_partitions = assumptions.sample_log_partitions(model)
    for word, values in log_partitions.items():
        report.partitions[word] = assumptions.normalize_partitions(values)
    report.findings.append(assumptions.check_lemma_bounds(model, log_partitions))
    report.findings.extend(assumptions.check_concentration(model, report.partitions))
    _add_linear_fit(report, predictions.collect_norm_points(model), model.vector_exemption)
    report.spectrum = assumptions.compute_spectrum(model)
    report.findings.append(assumptions.check_isotropy(report.spectrum))


def _check_cooccurrences(model: CheckedModel, corpus: CorpusCache, report: Report) -> None:
    """Add the PMI and PMI3 checks to `report`."""
    window, occurrences = model.data.metadata.window, corpus.pair_occurrences
    with open_runtime() as runtime:
        matrix = CooccurrenceMatrix(count_sentence_cooccurrences(occurrences, window, runtime))
        scatter = predictions.sample_pmi_points(model, matrix)
        _add_linear_fit(report, scatter, model.vector_exemption)
        for relation in list(model.tensors)[:_PMI3_RELATION_COUNT]:
            counts = count_pair_contexts(
                occurrences, RELATION_NAMES.index(relation), window, runtime
            )
            scatter = predictions.select_pmi3_points(model, relation, matrix, counts)
            _add_linear_fit(report, scatter, model.tensor_exemption)


def _add_linear_fit(report: Report, scatter: Scatter, exemption: str | None) -> None:
    finding = predictions.check_linear_fit(scatter, exemption)
    report.findings.append(finding)
    if finding.verdict != "not checked":
        report.scatters.append(scatter)
