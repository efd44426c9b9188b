import numpy as np
import pytest
from support import format_conllu, make_planted_texts, read_shards

import synwalk
from synwalk.parsing.builtin import CnnPairExtractor
from synwalk.text.languages.en import ENGLISH

SENTENCE = "The new government raised the sales tax."
EXPECTED = [
    (0, "adjective-noun", "government", "new"),
    (0, "subject-verb", "raised", "government"),
    (0, "noun-noun", "tax", "sales"),
    (0, "verb-object", "raised", "tax"),
]
TREE = [
    ("The", "DET", 3, "det"),
    ("new", "ADJ", 3, "amod"),
    ("government", "NOUN", 4, "nsubj"),
    ("raised", "VERB", 0, "ROOT"),
    ("the", "DET", 7, "det"),
    ("sales", "NOUN", 7, "compound"),
    ("tax", "NOUN", 4, "dobj"),
    (".", "PUNCT", 4, "punct"),
]
FOREIGN_SENTENCES = [
    "Wir haben in diesem Jahr noch viel zu tun, und die Zeit drängt.",
    "Le gouvernement a augmenté les impôts sur la vente.",
    "Disse que era uma casa muito velha no fim da rua.",
    "Het is een groot probleem voor de nieuwe regering.",
    "Правительство повысило налог с продаж.",
    "政府提高了销售税。",
]


def number_pairs(document):
    return [(document, *pair[1:]) for pair in EXPECTED]


def test_builtin_parser():
    assert list(synwalk.pairs([SENTENCE])) == EXPECTED
    assert list(synwalk.pairs([SENTENCE.lower().rstrip(".")])) == EXPECTED


def test_builtin_parser_handles_unknown_words():
    pairs = list(synwalk.pairs(["The zorbulous flimmers devoured the grobnik."]))
    assert (0, "adjective-noun", "flimmers", "zorbulous") in pairs
    assert (0, "verb-object", "devoured", "grobnik") in pairs


def test_pairs_do_not_depend_on_neighbouring_sentences():
    pairs = synwalk.pairs(["", "Old dogs chase red", SENTENCE] * 1500, threads=2)
    expected = [pair for document in range(2, 4500, 3) for pair in number_pairs(document)]
    assert [pair for pair in pairs if pair.document % 3 == 2] == expected


def test_network_matches_plain_numpy():
    extractor = CnnPairExtractor(ENGLISH, skip_foreign_text=False)
    (shard,) = read_shards([f"{SENTENCE} Yes. {SENTENCE[:-1]} and {SENTENCE}"])
    shape = len(shard.unpack_types()), 6
    feature_rows = np.random.default_rng(0).integers(5000, size=shape, dtype=np.int32)
    weights, expected = extractor.weights, []
    for tokens in np.split(shard.tokens, shard.sentences[1:-1]):
        hidden = weights.embeddings[feature_rows[tokens]].sum(1)
        layers = zip(weights.layers, weights.biases, extractor.dilations, strict=True)
        for layer, bias, dilation in layers:
            padded = np.pad(hidden, ((dilation, dilation), (0, 0)))
            left, centre, right = np.split(layer, 3, 1)
            neighbours = padded[: -2 * dilation] @ left + padded[2 * dilation :] @ right
            hidden = hidden + np.maximum(hidden @ centre + neighbours + bias, 0)
        expected.append(hidden @ weights.output + weights.output_bias)
    outputs = extractor.compute_outputs(shard.tokens, shard.sentences, feature_rows)
    np.testing.assert_allclose(outputs, np.concatenate(expected), atol=1e-3, rtol=1e-3)


def test_auto_parses_only_the_english_documents():
    texts = [text for foreign in FOREIGN_SENTENCES for text in (foreign, SENTENCE)]
    with pytest.warns(synwalk.Notice, match="not English, so it yields no syntactic pairs"):
        pairs = list(synwalk.pairs(texts))
    assert pairs == [pair for document in range(1, 12, 2) for pair in number_pairs(document)]


def test_auto_parses_only_the_english_sentences_of_a_document():
    with pytest.warns(synwalk.Notice, match="not English"):
        pairs = list(synwalk.pairs([" ".join([*FOREIGN_SENTENCES[:3], SENTENCE])]))
    assert pairs == EXPECTED


@pytest.mark.parametrize(
    "text",
    [
        "sales tax",
        "NEW GOVERNMENT RAISES SALES TAX",
        "transistor amplifier circuits using negative feedback dielectric constant measurement",
    ],
)
def test_auto_recognizes_english_without_function_words(text):
    assert list(synwalk.pairs([text])) == list(synwalk.pairs([text], parser="builtin")) != []


def test_builtin_parses_other_languages_with_a_notice():
    with pytest.warns(synwalk.Notice, match='100% of the text.*unreliable.*`parser="auto"`'):
        assert list(synwalk.pairs(FOREIGN_SENTENCES[:3], parser="builtin"))


def test_language_notice_is_saved_on_first_and_cached_runs(tmp_path):
    texts = make_planted_texts(10) + FOREIGN_SENTENCES * 20
    for _ in range(2):
        with pytest.warns(synwalk.Notice, match="not English"):
            model = synwalk.train(texts, tmp_path / "m", dim=4, epochs=1, tensor_epochs=1)
        assert sum("not English" in notice for notice in model.info()["notices"]) == 1


def test_options_that_do_not_apply_are_refused():
    with pytest.raises(TypeError, match="unexpected keyword argument 'dim'"):
        synwalk.pairs([SENTENCE], dim=5)
    with pytest.raises(synwalk.OptionError, match='`parser="none"` extracts no pairs'):
        synwalk.pairs([SENTENCE], parser="none")


def test_conllu_keeps_its_own_trees(tmp_path):
    french = [("Guerre", "NOUN", 0, "root"), ("civile", "ADJ", 1, "amod")]
    (tmp_path / "a.conllu").write_text(format_conllu(TREE) + "# newdoc\n" + format_conllu(french))
    (tmp_path / "b.txt").write_text(SENTENCE)
    pairs = list(synwalk.pairs([tmp_path / "a.conllu", tmp_path / "b.txt"]))
    assert pairs == [*EXPECTED, (1, "adjective-noun", "guerre", "civile"), *number_pairs(2)]


def test_conllu_without_trees_emits_a_notice(tmp_path):
    (tmp_path / "a.conllu").write_text(format_conllu([("a", "NOUN", "_", "_")]))
    with pytest.warns(synwalk.Notice, match="no trees"):
        assert list(synwalk.pairs(tmp_path)) == []


def test_spacy_pipeline_in_a_directory(tmp_path):
    spacy = pytest.importorskip("spacy")
    spacy.util.fix_random_seed(0)
    nlp = spacy.blank("en")
    nlp.to_disk(tmp_path / "blank")
    nlp.add_pipe("morphologizer")
    nlp.add_pipe("parser", config={"min_action_freq": 1})
    forms, tags, heads, labels = map(list, zip(*TREE, strict=True))
    tree = {"pos": tags, "deps": labels, "heads": [(head or 4) - 1 for head in heads]}
    example = spacy.training.Example.from_dict(spacy.tokens.Doc(nlp.vocab, words=forms), tree)
    optimizer = nlp.initialize(lambda: [example])
    for _ in range(40):
        nlp.update([example], sgd=optimizer)
    nlp.to_disk(tmp_path / "nlp")

    pairs = list(synwalk.pairs([SENTENCE, SENTENCE], parser=f"spacy:{tmp_path / 'nlp'}"))
    assert pairs == EXPECTED + number_pairs(1)
    with pytest.raises(synwalk.OptionError, match="no dependency parser"):
        synwalk.pairs([SENTENCE], parser=f"spacy:{tmp_path / 'blank'}")
    with pytest.raises(synwalk.OptionError, match="cannot load"):
        synwalk.pairs([SENTENCE], parser="spacy:no_such_pipeline")
