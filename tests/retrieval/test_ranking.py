import bm25s
import numpy as np
import pytest
import Stemmer
from hypothesis import given
from hypothesis import strategies as st
from support import TOPIC_OF, make_planted_texts

import synwalk
from synwalk.documents.stemming import StemmingRules
from synwalk.retrieval.bm25 import build_bm25_index
from synwalk.retrieval.collection import Collection
from synwalk.retrieval.ranking import RANKER_NAMES, DocumentRanker, rank_texts
from synwalk.retrieval.snippets import select_window

DOCUMENTS = [
    "The farmer feeds the cow and the horse in the barn.",
    "",
    "A judge hears the witness, and the jury acquits.",
    "The captain steers the boat to the harbour of Zanzibar.",
]


@pytest.fixture(scope="module")
def planted_model(tmp_path_factory):
    path = tmp_path_factory.mktemp("ranking") / "model"
    return synwalk.train(make_planted_texts(), path, parser="none", dim=20)


word_lists = st.lists(
    st.sampled_from(["flow", "flows", "wing", "heated", "heat", "the"]), max_size=6
)


@given(st.lists(word_lists, max_size=5), word_lists)
def test_bm25_scores_equal_those_of_bm25s_on_strings(documents, query):
    texts = [" ".join(words) for words in [*documents, ["flow", "wing", "heat"]]]
    rules = StemmingRules("english", ["the"])
    index = build_bm25_index(Collection.from_texts(texts, ["unused"], str.split), rules)
    options = {"stopwords": ["the"], "stemmer": Stemmer.Stemmer("english"), "show_progress": False}
    reference = bm25s.BM25()
    reference.index(bm25s.tokenize(texts, **options), show_progress=False)
    query = [*query, "wing"]
    (stems,) = bm25s.tokenize([" ".join(query)], return_ids=False, **options)
    scores = index.score_documents(index.find_stems(query))
    np.testing.assert_allclose(scores, reference.get_scores(stems), rtol=1e-5)


def test_vectors_find_a_document_that_shares_no_word_with_the_query(planted_model):
    rankings = rank_texts(planted_model, DOCUMENTS, ["lawyer verdict", "sailor anchor"], k=1)
    assert {name: [ids.tolist() for ids in rankings[name]] for name in rankings} == {
        "hybrid": [[2], [3]],
        "vector": [[2], [3]],
        "bm25": [[], []],
    }


def test_bm25_finds_a_word_that_the_model_lacks(planted_model):
    rankings = rank_texts(planted_model, DOCUMENTS, ["Zanzibar"], k=5)
    assert [rankings[name][0].tolist() for name in RANKER_NAMES] == [[3], [], [3]]


def test_the_hybrid_score_is_the_sum_of_the_z_scores(planted_model):
    texts = make_planted_texts(30)
    collection = Collection.from_texts(texts, planted_model.words, planted_model.split)
    ranker = DocumentRanker(planted_model, lambda: collection)
    query = ranker.query_encoder.encode_query("stormy harbour")
    scores = {name: np.zeros(len(texts)) for name in RANKER_NAMES}
    for name in RANKER_NAMES:
        ranking = ranker.rank_documents(query, len(texts), name)
        scores[name][ranking.document_ids] = ranking.scores
    parts = scores["vector"], scores["bm25"]
    expected = sum((part - part.mean()) / part.std() for part in parts)
    np.testing.assert_allclose(scores["hybrid"], expected, atol=1e-4)


@pytest.mark.parametrize("ranker", RANKER_NAMES)
def test_ties_go_to_the_earlier_document_and_empty_ones_never_match(planted_model, ranker):
    rankings = rank_texts(planted_model, ["", "boat", "boat"], ["boat"], k=5, rankers=[ranker])
    assert rankings[ranker][0].tolist() == [1, 2]


def test_a_collection_without_words_matches_nothing(planted_model):
    rankings = rank_texts(planted_model, ["", "..."], ["boat", ""], k=5)
    assert [len(ids) for name in RANKER_NAMES for ids in rankings[name]] == [0] * 6


def test_a_model_without_a_document_table_ranks_by_its_word_vectors(planted_model, tmp_path):
    synwalk.export(planted_model, tmp_path / "words.vec")
    words = list(TOPIC_OF)
    rankings = rank_texts(synwalk.load(tmp_path / "words.vec"), words, ["judge"], k=8)
    assert {TOPIC_OF[words[index]] for index in rankings["vector"][0]} == {"court"}


def test_an_unknown_ranker_is_refused(planted_model):
    with pytest.raises(synwalk.OptionError, match="hybrid, vector, bm25; got 'dense'"):
        rank_texts(planted_model, DOCUMENTS, ["boat"], k=1, rankers=["dense"])


def test_a_window_that_covers_two_query_words_beats_one_that_repeats_one():
    token_ids = np.array([-1, *[1] * 3, *[0] * 50, -1, 0, 1, 0, 2, -1])
    assert select_window(token_ids, [token_ids == 1, token_ids == 2]) == 55
