"""The saved names of a model's arrays and metadata. See docs/formats.md.

They are declared here, and nowhere derived from Python names, so that renaming a field never
changes the format.
"""

from collections.abc import Mapping
from typing import Any

from synwalk.model.document_table import DocumentTable
from synwalk.model.metadata import (
    CorpusMetadata,
    ModelMetadata,
    RelationMetadata,
    TensorFitMetadata,
    TokenizerMetadata,
    ValidationMetadata,
)
from synwalk.model.pair_statistics import PairStatistics
from synwalk.model.subword_table import SubwordTable
from synwalk.model.synonym_evidence import SynonymEvidence
from synwalk.model.term_table import TermTable

type SavedNames = Mapping[str, str]
"""From a dataclass field to its saved name."""

WORD_ARRAYS: SavedNames = {
    "packed_words": "words",
    "counts": "counts",
    "vectors": "vectors",
    "scales": "scales",
    "lemma_ids": "families",
    "rare_hashes": "rare_hashes",
    "rare_counts": "rare_counts",
}
PAIR_ARRAYS: SavedNames = {
    "keys": "lexicon_keys",
    "counts": "lexicon_counts",
    "roles": "lexicon_roles",
    "inside": "lexicon_inside",
    "distances": "lexicon_distances",
}
TERM_ARRAYS: SavedNames = {
    "word_ids": "terms_word_ids",
    "offsets": "terms_offsets",
    "pair_types": "terms_pair_types",
    "counts": "terms_counts",
    "gapped_counts": "terms_gapped_counts",
    "inflected_counts": "terms_inflected_counts",
    "pair_counts": "terms_pair_counts",
    "evidence": "terms_evidence",
    "association": "terms_association",
    "is_listed": "terms_is_listed",
    "is_main": "terms_is_main",
    "is_canonical_form": "terms_is_canonical_form",
    "shares": "terms_shares",
    "literalness": "terms_literalness",
    "codes": "terms_codes",
    "steps": "terms_steps",
    "norms": "terms_norms",
    "trie_keys": "terms_trie_keys",
    "trie_term_ids": "terms_trie_term_ids",
    "variant_keys": "terms_variant_keys",
    "variant_term_ids": "terms_variant_term_ids",
    "lemma_keys": "terms_lemma_keys",
    "lemma_term_ids": "terms_lemma_term_ids",
}
DOCUMENT_ARRAYS: SavedNames = {
    "row_ids": "documents_rows",
    "codes": "documents_codes",
    "steps": "documents_steps",
    "fallback_map": "documents_fallback_map",
    "fallback_norm": "documents_fallback_norm",
}
SUBWORD_ARRAYS: SavedNames = {
    "rare_ids": "subwords_rare_ids",
    "rare_codes": "subwords_rare_codes",
    "context_weights": "subwords_context_weights",
    "ngram_codes": "subwords_ngram_codes",
    "ngram_steps": "subwords_ngram_steps",
    "mean_direction": "subwords_mean_direction",
    "word_norm": "subwords_word_norm",
}
SYNONYM_ARRAYS: SavedNames = {
    "entry_ids": "synonyms_entry_ids",
    "sources": "synonyms_sources",
    "cosines": "synonyms_cosines",
    "margins": "synonyms_margins",
    "context_cosines": "synonyms_context_cosines",
    "gap_counts": "synonyms_gap_counts",
    "capitalized_shares": "synonyms_capitalized_shares",
    "packed_definitions": "synonyms_definitions",
    "definition_counts": "synonyms_definition_counts",
    "long_form_counts": "synonyms_long_form_counts",
}
COMPONENTS: Mapping[str, tuple[type, SavedNames]] = {
    "pair_statistics": (PairStatistics, PAIR_ARRAYS),
    "terms": (TermTable, TERM_ARRAYS),
    "documents": (DocumentTable, DOCUMENT_ARRAYS),
    "subwords": (SubwordTable, SUBWORD_ARRAYS),
    "synonyms": (SynonymEvidence, SYNONYM_ARRAYS),
}
"""The fields of `ModelData` that are dataclasses of arrays. An absent one gets its default."""
TENSOR_ARRAYS: SavedNames = {"root": "root", "other": "other", "out": "out", "linear": "linear"}

_TOKENIZER_KEYS: SavedNames = {
    "version": "rules",
    "lowercase": "lowercase",
    "stop_words": "stop_words",
    "language": "language",
}
_CORPUS_KEYS: SavedNames = {
    "document_count": "documents",
    "sentence_count": "sentences",
    "token_count": "tokens",
    "word_count": "words",
    "fingerprint": "fingerprint",
}
_RELATION_KEYS: SavedNames = {
    "occurrence_count": "occurrences",
    "pair_count": "pairs",
    "observed_count": "observed",
    "triple_count": "triples",
}
_FIT_KEYS: SavedNames = {
    "rank": "rank",
    "seed": "seed",
    "epochs": "epochs",
    "learning_rate": "learning_rate",
    "dense": "dense",
    "losses": "losses",
}
_VALIDATION_KEYS: SavedNames = {
    "weights": "weights",
    "prior_weight": "k",
    "noise": "noise",
    "held_out_count": "held_out",
    "scores": "scores",
}


def name_tensor_arrays(relation: str) -> SavedNames:
    """Return the saved names of one relation's tensor."""
    return {field: f"{relation}_{suffix}" for field, suffix in TENSOR_ARRAYS.items()}


def encode_metadata(metadata: ModelMetadata) -> dict[str, Any]:
    """Return the metadata as JSON values, under the keys of `synwalk.json` and `Model.info`."""
    encoded = {
        "settings": dict(metadata.settings),
        "tokeniser": _encode_record(metadata.tokenizer, _TOKENIZER_KEYS),
        "default_method": metadata.default_method,
    }
    if metadata.corpus is None:
        return encoded
    relations = {
        name: _encode_record(relation, _RELATION_KEYS)
        | _encode_record(relation.fit, _FIT_KEYS)
        | _encode_record(relation.validation, _VALIDATION_KEYS)
        for name, relation in metadata.relations.items()
    }
    return {
        "format": "synwalk",
        "version": metadata.format_version,
        **encoded,
        "corpus": _encode_record(metadata.corpus, _CORPUS_KEYS),
        "losses": list(metadata.losses),
        "relations": relations,
        "notices": list(metadata.notices),
    }


def decode_metadata(manifest: Mapping[str, Any]) -> ModelMetadata:
    """Invert `encode_metadata` for a manifest in the current format."""
    return ModelMetadata(
        tokenizer=TokenizerMetadata(**_decode_record(manifest["tokeniser"], _TOKENIZER_KEYS)),
        settings=manifest["settings"],
        corpus=CorpusMetadata(**_decode_record(manifest["corpus"], _CORPUS_KEYS)),
        losses=tuple(manifest["losses"]),
        relations={name: _decode_relation(saved) for name, saved in manifest["relations"].items()},
        notices=tuple(manifest["notices"]),
        default_method=manifest["default_method"],
        format_version=manifest["version"],
    )


def _decode_relation(saved: Mapping[str, Any]) -> RelationMetadata:
    fit, validation = _decode_record(saved, _FIT_KEYS), _decode_record(saved, _VALIDATION_KEYS)
    return RelationMetadata(
        **_decode_record(saved, _RELATION_KEYS),
        fit=TensorFitMetadata(**fit) if fit else None,
        validation=ValidationMetadata(**validation) if validation else None,
    )


def _encode_record(record: object | None, keys: SavedNames) -> dict[str, Any]:
    """Return the fields of `record` that are not None, with tuples as lists."""
    if record is None:
        return {}
    values = {key: getattr(record, field) for field, key in keys.items()}
    return {
        key: list(value) if isinstance(value, tuple) else value
        for key, value in values.items()
        if value is not None
    }


def _decode_record(saved: Mapping[str, Any], keys: SavedNames) -> dict[str, Any]:
    """Return the fields that `saved` has, with lists as tuples."""
    return {
        field: tuple(saved[key]) if isinstance(saved[key], list) else saved[key]
        for field, key in keys.items()
        if key in saved
    }
