"""The stage that measures synonym candidates, so that ranking them needs no corpus."""

from synwalk.model.data import ModelData
from synwalk.model.synonym_evidence import SynonymEvidence
from synwalk.pipeline.context import TrainingContext
from synwalk.synonyms.evidence import build_synonym_evidence
from synwalk.utils.array_files import compute_checksum


def run_synonym_stage(context: TrainingContext, data: ModelData) -> SynonymEvidence:
    """Return the evidence for the final word and term vectors of `data`."""
    arrays = data.vectors, data.terms.word_ids, data.terms.is_listed, data.terms.norms
    return context.cache.run_stage(
        "Synonym candidates",
        [context.vocabulary_key, *map(compute_checksum, arrays)],
        SynonymEvidence,
        lambda runtime: build_synonym_evidence(data, context.shards, context.vocabulary, runtime),
    ).value
