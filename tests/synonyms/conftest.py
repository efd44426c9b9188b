import random

import pytest

import synwalk
from synwalk.text.languages.en import ENGLISH

CONCEPTS = [
    ("sofa", "couch"),
    ("doctor", "physician"),
    ("colour", "color"),
    ("oilfield", "oil field"),
    ("million", "mln"),
    ("IMF", "International Monetary Fund"),
    ("GATT", "General Agreement on Tariffs and Trade"),
    ("goverment", *["government"] * 11),
    ("summer", "winter"),
    ("lawful", "unlawful"),
    ("Paris", "Berlin"),
    ("seven", "eight"),
    ("1987", "1988"),
]
FUNCTION_WORDS = sorted(ENGLISH.marker_words & ENGLISH.stop_words - {"and", "n't"})


def make_synonym_texts():
    """The two terms of a concept are interchangeable. Only "summer and winter" is coordinated."""
    rng = random.Random(0)

    def invent_word():
        return "".join(rng.choice("bdfgklmnprstvz") + rng.choice("aeiou") for _ in range(4))

    concepts = [*CONCEPTS, *((invent_word(),) for _ in range(20))]
    contexts = [[invent_word() for _ in range(8)] for _ in concepts]
    texts = []
    for terms, context in list(zip(concepts, contexts, strict=True)) * 150:
        term = rng.choice(terms)
        if terms[0] == "summer" and rng.random() < 0.3:
            term = "summer and winter"
        elif terms[0] in ("IMF", "GATT") and rng.random() < 0.1:
            term = f"{terms[1]} ({terms[0]})"
        words = [rng.choice(pool) for _ in range(3) for pool in (FUNCTION_WORDS, context)]
        words.insert(rng.randrange(2, 5), term)
        texts.append(" ".join(words) + ".")
    rng.shuffle(texts)
    return [*texts, "It was a Sofa Couch Doctor (SCD).", *["We met SCD there."] * 9]


@pytest.fixture(scope="session")
def planted_path(tmp_path_factory):
    path = tmp_path_factory.mktemp("synonyms") / "model"
    synwalk.train(make_synonym_texts(), path, dim=40, min_count=3, epochs=15, parser="builtin")
    return path


@pytest.fixture(scope="session")
def planted(planted_path):
    return synwalk.load(planted_path)
