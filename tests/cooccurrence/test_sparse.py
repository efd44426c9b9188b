"""The counting kernel against naive counters."""

from collections import Counter
from itertools import batched

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import make_vocabulary, read_shards

from synwalk.cooccurrence.occurrences import locate_pairs
from synwalk.cooccurrence.pairs import count_pair_contexts
from synwalk.cooccurrence.sparse import group_positions_by_word
from synwalk.cooccurrence.words import count_word_cooccurrences
from synwalk.corpus import documents as documents_module
from synwalk.corpus.stream import BOUNDARY_ID, build_word_ids
from synwalk.parsing.pairs import ShardPairs
from synwalk.runtime.runtime import open_runtime

TOKEN_LISTS = st.lists(st.lists(st.sampled_from([*"abcdefg", "the", ","]), max_size=25), max_size=6)
NAIVE_WEIGHTINGS = {
    "flat": lambda distance, window: 1,
    "harmonic": lambda distance, window: 1 / distance,
    "linear": lambda distance, window: (window + 1 - distance) / window,
}


def convert_to_dict(counts, row_names, words):
    rows = np.repeat(np.arange(len(row_names)), np.diff(counts.offsets))
    cells = {
        (row_names[row], words[column]): value
        for row, column, value in zip(rows, counts.columns, counts.values, strict=True)
    }
    assert len(cells) == len(counts.values)
    return cells


def shrink_task_sizes(monkeypatch):
    monkeypatch.setattr("synwalk.cooccurrence.words._POSITIONS_PER_TASK", 7)
    monkeypatch.setattr("synwalk.cooccurrence.occurrences._PARTITION_PAIR_COUNT", 3)
    monkeypatch.setattr(documents_module, "BATCH_CHARACTERS", 15)


@given(st.lists(st.integers(BOUNDARY_ID, 5), max_size=60))
def test_positions_are_grouped_in_order(ids):
    with open_runtime(2) as runtime:
        positions, offsets = group_positions_by_word(np.array(ids, np.int32), 6, runtime)
    expected = [[index for index, value in enumerate(ids) if value == word] for word in range(6)]
    assert [group.tolist() for group in np.split(positions, offsets[1:-1])] == expected


@given(TOKEN_LISTS, st.integers(1, 6), st.sampled_from(list(NAIVE_WEIGHTINGS)))
def test_word_counts_match_a_naive_counter(documents, window, weighting):
    documents = [*documents, ["a", "a"]]
    with pytest.MonkeyPatch.context() as monkeypatch, open_runtime(2) as runtime:
        shrink_task_sizes(monkeypatch)
        monkeypatch.setattr(documents_module, "BLOCK_SIZE", 10)  # so that documents span shards
        shards = read_shards([" ".join(document) for document in documents])
        vocabulary = make_vocabulary(shards, 2, ("the",))
        word_ids = build_word_ids(shards, vocabulary, runtime)
        counts = count_word_cooccurrences(word_ids, len(vocabulary), window, weighting, runtime)

    words, expected = vocabulary.unpack_words(), Counter()
    for document in documents:
        kept_words = [word for word in document if word in words]
        for position, word in enumerate(kept_words):
            for context_position, context in enumerate(kept_words):
                distance = abs(position - context_position)
                if 0 < distance <= window and words.index(context) <= words.index(word):
                    expected[word, context] += NAIVE_WEIGHTINGS[weighting](distance, window)
    assert convert_to_dict(counts, words, words) == pytest.approx(dict(expected))


@given(TOKEN_LISTS, st.integers(1, 6), st.integers(0, 3), st.randoms(use_true_random=False))
def test_pair_counts_match_a_naive_counter(sentences, window, relation, rng):
    sentences = [[*sentence, "!"] for sentence in [*sentences, ["a", "a"]]]
    documents = [" ".join(map(" ".join, batch)) for batch in batched(sentences, 2, strict=False)]
    with pytest.MonkeyPatch.context() as monkeypatch, open_runtime(2) as runtime:
        shrink_task_sizes(monkeypatch)
        shards = read_shards(documents)
        vocabulary = make_vocabulary(shards, 2, ("the",))
        words, expected, shard_pairs = vocabulary.unpack_words(), Counter(), []
        remaining_sentences = iter(sentences)
        for shard in shards:
            records = []
            for start in shard.sentences[:-1]:
                sentence = next(remaining_sentences)
                for _ in range(5 if len(sentence) > 1 else 0):
                    pair_relation = rng.choice([relation, 0])
                    head, dependent = rng.sample(range(len(sentence)), 2)
                    records.append((pair_relation, start + head, start + dependent))
                    pair = sentence[head], sentence[dependent]
                    pair = pair if relation in (0, 2) else pair[::-1]  # the root comes first
                    for position, word in enumerate(sentence):
                        is_context = 0 < abs(position - head) <= window and position != dependent
                        if pair_relation == relation and is_context and {word, *pair} <= set(words):
                            expected[pair, word] += 1
            shard_pairs.append(ShardPairs(*np.array(records, np.int32).reshape(-1, 3).T))
        occurrences = locate_pairs(shards, shard_pairs, vocabulary, runtime)
        counts = count_pair_contexts(occurrences, relation, window, runtime)

    pairs = zip(counts.roots, counts.others, strict=True)
    row_names = [(words[root], words[other]) for root, other in pairs]
    assert convert_to_dict(counts, row_names, words) == expected
