"""Convert the phrase table of model format 2 to a `TermTable` with the same vectors."""

from collections.abc import Callable, Mapping

import numpy as np

from synwalk.model.pair_statistics import PairStatistics
from synwalk.model.term_index import make_pair_sequences
from synwalk.model.term_table import (
    BATCH_SIZE,
    UNKNOWN_COUNT,
    TermRows,
    TermTable,
    build_term_table,
)
from synwalk.utils.arrays import Array, make_batch_slices
from synwalk.utils.linalg import compute_row_dots

_GROUP_STRIDE = 4  # a key is (first word id * vocabulary size + second word id) * 4 + group


def convert_phrase_table(loaders: Mapping[str, Callable[[], Array]]) -> TermTable:
    """Build the term table from the arrays of a format 2 model, by their saved names.

    Format 2 has no literal counts, so those are `UNKNOWN_COUNT`, and it cannot identify
    fragments, so every main row is listed.
    """
    lemma_ids, word_vectors = loaders["families"](), loaders["vectors"]()
    statistics = PairStatistics(
        keys=loaders["lexicon_keys"](),
        counts=loaders["lexicon_counts"](),
        roles=loaders["lexicon_roles"](),
        inside=loaders["lexicon_inside"](),
        distances=loaders["lexicon_distances"](),
    )
    word_keys, pair_groups = np.divmod(loaders["phrases_keys"](), _GROUP_STRIDE)
    first, second = np.divmod(word_keys, len(lemma_ids))
    pair_types, is_main = statistics.resolve_group_types(first, second, pair_groups)
    pair_counts = loaders["phrases_counts"]()
    association = statistics.compute_association(first, second, pair_types)
    is_canonical_form = np.zeros(len(first), bool)
    is_canonical_form[loaders["phrases_family_rows"]()] = True
    sequences = make_pair_sequences(first, second)
    unknown_counts = np.full(len(first), UNKNOWN_COUNT, np.int32)
    rows = TermRows(
        word_ids=sequences.word_ids,
        offsets=sequences.offsets,
        pair_types=pair_types,
        counts=unknown_counts,
        gapped_counts=unknown_counts,
        inflected_counts=unknown_counts,
        pair_counts=pair_counts,
        evidence=loaders["phrases_evidence"](),
        association=association,
        is_listed=is_main,
        is_main=is_main,
        is_canonical_form=is_canonical_form,
        shares=loaders["phrases_shares"](),
        literalness=loaders["phrases_literalness"](),
        codes=loaders["phrases_corrections"](),
        steps=loaders["phrases_steps"](),
        norms=np.empty(len(first), np.float32),
    )
    for batch in make_batch_slices(len(rows), BATCH_SIZE):
        vectors = rows.get_vectors(batch, word_vectors)
        rows.norms[batch] = np.sqrt(compute_row_dots(vectors, vectors))
    return build_term_table([rows], lemma_ids)
