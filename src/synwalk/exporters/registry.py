"""The export formats, by name."""

from synwalk.exporters.base import Exporter
from synwalk.exporters.delimited import CsvExporter, TsvExporter
from synwalk.exporters.model2vec import Model2VecExporter
from synwalk.exporters.parquet import ParquetExporter
from synwalk.exporters.projector import ProjectorExporter
from synwalk.exporters.synonyms import SynonymExporter
from synwalk.exporters.word2vec import GloveExporter, Word2VecBinaryExporter, Word2VecExporter

DEFAULT_FORMAT = "word2vec"
EXPORTERS: dict[str, type[Exporter]] = {
    "word2vec": Word2VecExporter,
    "word2vec-binary": Word2VecBinaryExporter,
    "glove": GloveExporter,
    "csv": CsvExporter,
    "tsv": TsvExporter,
    "parquet": ParquetExporter,
    "projector": ProjectorExporter,
    "model2vec": Model2VecExporter,
    "synonyms": SynonymExporter,
}
