from hypothesis import given
from hypothesis import strategies as st
from support import list_documents, list_sentences

from synwalk.corpus.documents import DocumentChunk
from synwalk.corpus.plaintext import MAX_SENTENCE_TOKENS, build_text_shard
from synwalk.text.tokenizer import SENTENCE_BREAK, normalize_text, tokenize_text

ALPHABET = "abnstIéﬁ·\u0301 \n\t\u00a0\u2028\u2029\u200b\u00ad\u06dd.!?。'’\")-_@12क्ि👍"
TEXTS = st.text(st.sampled_from(ALPHABET) | st.characters(codec="utf-8"), max_size=60)
UNSEGMENTED_TEXT = "我们的经济发展很快，他们的人民生活也越来越好。" * 40


def build_shard(texts):
    return build_text_shard([DocumentChunk(text, True, "") for text in texts])


def join_tokens(shard):
    (tokens,) = list_documents([shard])
    spaces = shard.unpack_spaces().tolist()
    return "".join(token + " " * space for token, space in zip(tokens, spaces, strict=True))


@given(st.lists(TEXTS, max_size=5))
def test_shard_has_the_tokens_of_the_tokenizer(texts):
    texts = [*texts, UNSEGMENTED_TEXT]
    assert list_documents([build_shard(texts)]) == [tokenize_text(text) for text in texts]


@given(TEXTS)
def test_shard_preserves_the_positions_of_white_space(text):
    text += f" {UNSEGMENTED_TEXT}"
    assert join_tokens(build_shard([text])).split() == normalize_text(text).split()


def test_sentence_boundaries():
    text = 'Mr. Lee came.  "Did he\ngo?" (Yes.) It cost 3.5. 好。「好」！end'
    assert list_sentences([build_shard([text, "no stop"])]) == [
        "Mr. Lee came .",
        '" Did he go ? "',
        "( Yes . )",
        "It cost 3.5 .",
        "好 。",
        "「 好 」 ！",
        "end",
        "no stop",
    ]


def test_sentence_break_ends_a_sentence_but_not_a_document():
    parts = [
        DocumentChunk(f"{SENTENCE_BREAK}a b {SENTENCE_BREAK} c! {SENTENCE_BREAK * 2}d ", True, ""),
        DocumentChunk(f"e{SENTENCE_BREAK}", False, ""),
        DocumentChunk("f", False, ""),
        DocumentChunk("g", True, ""),
    ]
    shard = build_text_shard(parts)
    assert list_sentences([shard]) == ["a b", "c !", "d e", "f", "g"]
    assert list_documents([shard]) == [list("abc!def"), ["g"]]


def test_long_sentences_are_split():
    sentences = list_sentences([build_shard(["a " * (2 * MAX_SENTENCE_TOKENS + 5)])])
    lengths = [len(sentence.split()) for sentence in sentences]
    assert lengths == [MAX_SENTENCE_TOKENS, MAX_SENTENCE_TOKENS, 5]


def test_text_in_which_no_chunk_repeats():
    words = [f"w{index}" for index in range(5000)]
    assert list_documents([build_shard([" ".join(words)])]) == [words]


def test_segmented_chinese_keeps_its_own_words():
    words = ["中华人民共和国", "的", "经济", "发展", "很", "快", "。"]
    assert list_documents([build_shard([" ".join(words)])]) == [words]
    assert list_documents([build_shard(["".join(words)])])[0][:3] == ["中华", "人民", "共和国"]
