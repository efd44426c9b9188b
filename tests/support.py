"""Synthetic corpora with planted structure, and helpers that run single stages."""

import html
import random
import tempfile
from itertools import pairwise
from pathlib import Path

import numpy as np
from hypothesis import settings

import synwalk
from synwalk.config import TrainingConfig
from synwalk.cooccurrence.sparse import CsrCounts
from synwalk.corpus.vocabulary_builder import build_vocabulary
from synwalk.pipeline.cache import StageCache
from synwalk.pipeline.stages.reading import open_corpus, read_corpus
from synwalk.runtime.runtime import Runtime, open_runtime
from synwalk.text.normalizer import TokenNormalizer
from synwalk.utils.arrays import compute_offsets

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

TOPICS = {
    "sea": (
        "salty wet deep blue stormy calm",
        "boat sailor harbour wave anchor island captain fish",
        "sails rows steers moors",
    ),
    "farm": (
        "green ripe muddy rural fertile dry",
        "barn farmer tractor wheat cow field horse plough",
        "sows feeds harvests milks",
    ),
    "court": (
        "legal guilty civil just criminal formal",
        "judge jury lawyer verdict trial witness appeal statute",
        "hears sues acquits cites",
    ),
}
TOPIC_OF = {word: topic for topic, lists in TOPICS.items() for word in " ".join(lists).split()}


def generate_planted_sentences(documents=400, seed=0):
    """Documents on one topic each. A sentence is (form, tag, head, label) for each word."""
    rng = random.Random(seed)
    for _ in range(documents):
        topic = rng.choice(list(TOPICS))

        def draw_word(part_of_speech, topic=topic):
            chosen = topic if rng.random() < 0.9 else rng.choice(list(TOPICS))
            return rng.choice(TOPICS[chosen][part_of_speech].split())

        yield [
            [
                ("The", "DET", 3, "det"),
                (draw_word(0), "ADJ", 3, "amod"),
                (draw_word(1), "NOUN", 4, "nsubj"),
                (draw_word(2), "VERB", 0, "root"),
                ("the", "DET", 7, "det"),
                (draw_word(1), "NOUN", 7, "compound"),
                (draw_word(1), "NOUN", 4, "obj"),
                (".", "PUNCT", 4, "punct"),
            ]
            for _ in range(10)
        ]


def format_conllu(sentence):
    rows = [
        f"{number}\t{form}\t_\t{tag}\t_\t_\t{head}\t{label}\t_\t_\n"
        for number, (form, tag, head, label) in enumerate(sentence, 1)
    ]
    return "".join(rows) + "\n"


def make_planted_conllu(documents=400):
    trees = (
        "# newdoc\n" + "".join(map(format_conllu, document))
        for document in generate_planted_sentences(documents)
    )
    return "".join(trees) + format_conllu([("zeppelin", "NOUN", 0, "root")])


def make_planted_texts(documents=400):
    return [
        " ".join(word[0] for sentence in document for word in sentence)
        for document in generate_planted_sentences(documents)
    ]


def make_idiom_conllu(french=False):
    """Nouns have plurals. "deep anchor" is a term of the law, and "anchor deep" never occurs.

    With `french`, adjectives follow their nouns.
    """
    rng, text = random.Random(1), []
    for document in generate_planted_sentences(900):
        text.append("# newdoc\n")
        for sentence in document:
            forms = [word[0] for word in sentence]
            if forms[1:3] == ["deep", "anchor"]:
                forms[1] = "wet"
            if {TOPIC_OF[form] for form in forms[1:4]} == {"court"} and rng.random() < 0.05:
                forms[1:3] = "deep", "anchor"
            for index in (2, 5, 6):
                forms[index] += "s" * (rng.random() < 0.3)
            words = [(form, *word[1:]) for form, word in zip(forms, sentence, strict=True)]
            if french:
                words[:3] = [(*words[0][:2], 2, "det"), words[2], (*words[1][:2], 2, "amod")]
            text.append(format_conllu(words))
    return "".join(text)


MARKUP = "<script>document.title = 'owned'</script><b>bold</b>"


def make_party_records():
    """Reds use "bank" of the sea, and blues of the court. The `coin` fields are chance."""
    rng, records = random.Random(2), []
    for number, text in enumerate(make_planted_texts(300)):
        party = rng.choice(["red", "blue"])
        topic = TOPIC_OF[max(TOPIC_OF, key=text.split().count)]
        if topic == {"red": "sea", "blue": "court"}[party]:
            text = text.replace("The ", "The bank ", 2)
        fields = {"party": party, "year": 1800 + number, "rare": "few" if number < 2 else "many"}
        coins = {f"coin{n}": rng.choice("ht") for n in range(20)}
        records.append({"text": text, **fields, **coins, "note": rng.choice([MARKUP, "plain"])})
    last = f"She saw a striped zebra {html.escape(MARKUP)}, and striped zebra crossings."
    return [*records, {"text": last}]


def read_shards(corpus, **options):
    with tempfile.TemporaryDirectory() as work, open_runtime(2) as runtime:
        cache = StageCache(Path(work), runtime, None)
        return [
            result.value
            for result in read_corpus(
                open_corpus(corpus), TrainingConfig.from_overrides(options), cache
            )
        ]


def make_vocabulary(shards, min_count=1, stop_words=()):
    return build_vocabulary(
        shards, TokenNormalizer(True, stop_words), lambda _: min_count, Runtime()
    )


def split_tokens(shard, offsets):
    types = shard.unpack_types()
    tokens = [types[token] for token in shard.tokens]
    return [tokens[start:end] for start, end in pairwise(offsets)]


def list_documents(shards):
    documents = []
    for shard in shards:
        shard_documents = split_tokens(shard, shard.documents)
        if shard.continues:
            documents[-1] += shard_documents.pop(0)
        documents += shard_documents
    return documents


def list_sentences(shards):
    return [" ".join(tokens) for shard in shards for tokens in split_tokens(shard, shard.sentences)]


def read_directory(directory):
    return {path.name: path.read_bytes() for path in directory.iterdir()}


def make_triangular_counts(matrix):
    rows, columns = np.tril_indices(len(matrix))
    values = matrix[rows, columns].astype(np.float32)
    return CsrCounts(compute_offsets(np.bincount(rows)), columns.astype(np.int32), values)


def list_computed_stages(*arguments, **options):
    """Train, and return the titles of the stages that were not reused."""
    events = []
    synwalk.train(*arguments, progress=events.append, **options)
    return [event.stage for event in events if event.finished and not event.reused]


def find_files_containing(directory, content):
    paths = (path for path in directory.rglob("*") if path.is_file())
    return [path for path in paths if content in path.read_bytes()]


def flip_bit(path, index):
    content = bytearray(path.read_bytes())
    content[index] ^= 1
    path.write_bytes(content)
