"""The arrays and metadata of a model."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import numpy as np

from synwalk.model.document_table import DocumentTable
from synwalk.model.metadata import ModelMetadata, TokenizerMetadata
from synwalk.model.pair_statistics import PairStatistics
from synwalk.model.subword_table import SubwordTable
from synwalk.model.synonym_evidence import SynonymEvidence
from synwalk.model.tensor import Tensor
from synwalk.model.term_table import TermTable
from synwalk.model.vector_file import read_vectors
from synwalk.text.tokenizer import TOKENIZER_VERSION
from synwalk.utils.arrays import Array, pack_strings


@dataclass(frozen=True)
class ModelData:
    """A model in memory. V is the vocabulary size, and words are ordered by falling count.

    Attributes:
        packed_words: uint8. The vocabulary, from `pack_strings`.
        counts: (V,) int64 corpus counts; 0 for a word that came from elsewhere.
        vectors: (V, dim) float32.
        scales: (V,) float32. The factor on each vector inside a tensor; 1 without `rescale`.
        lemma_ids: (V,) int32. The id of each word's most frequent form.
        rare_hashes: Sorted uint64 hashes of corpus words that are not in the vocabulary.
        rare_counts: uint32. The count of each of those.
        tensors: The composition tensor of each relation that has one.
        documents: None in a vector file, a migrated model and the paper's preset.
        subwords: What gives other words a vector; None for a vector file or an older format.
        synonyms: Corpus statistics of synonym candidates; None where `documents` is.
    """

    metadata: ModelMetadata
    packed_words: Array
    counts: Array
    vectors: Array
    scales: Array
    lemma_ids: Array
    rare_hashes: Array
    rare_counts: Array
    pair_statistics: PairStatistics = field(default_factory=PairStatistics.create_empty)
    tensors: dict[str, Tensor] = field(default_factory=dict)
    terms: TermTable = field(default_factory=TermTable.create_empty)
    documents: DocumentTable | None = None
    subwords: SubwordTable | None = None
    synonyms: SynonymEvidence | None = None

    @classmethod
    def from_words(
        cls, metadata: ModelMetadata, words: list[str], vectors: Array, **word_arrays: Array
    ) -> Self:
        """Return a model of words alone.

        Args:
            metadata: The model's metadata.
            words: The vocabulary.
            vectors: (len(words), dim) float32.
            **word_arrays: Any of `counts`, `scales`, `lemma_ids`, `rare_hashes` and `rare_counts`.
                The first three may cover only a prefix of `words`. The rest get neutral values.
        """
        arrays: dict[str, Any] = {
            "counts": np.zeros(len(words), np.int64),
            "scales": np.ones(len(words), np.float32),
            "lemma_ids": np.arange(len(words), dtype=np.int32),
        }
        for name in arrays.keys() & word_arrays.keys():
            prefix = word_arrays.pop(name)
            arrays[name][: len(prefix)] = prefix
        arrays |= {"rare_hashes": np.zeros(0, np.uint64), "rare_counts": np.zeros(0, np.uint32)}
        arrays |= word_arrays
        return cls(metadata, pack_strings(words), vectors=vectors, **arrays)

    @classmethod
    def from_vector_file(cls, path: Path) -> Self:
        """Return the words of a vector file. Queries are lower-cased if all its keys are."""
        keys, vectors = read_vectors(path)
        joined = "".join(keys)
        vectors.flags.writeable = False
        tokenizer = TokenizerMetadata(TOKENIZER_VERSION, lowercase=joined == joined.lower())
        return cls.from_words(ModelMetadata(tokenizer, {"words": "pretrained"}), keys, vectors)
