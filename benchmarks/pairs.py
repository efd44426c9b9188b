"""The built-in parser against spaCy, from raw text to pairs: labelled F1 and speed.

With --languages, also the fraction of each file's tokens that `parser="auto"` takes for English.
"""

import lzma
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import spacy
from common import create_parser, list_wiki_shards, print_ratio, time_call

import synwalk
from synwalk.corpus.documents import DocumentChunk
from synwalk.corpus.plaintext import build_text_shard
from synwalk.corpus.readers.conllu import read_treebank
from synwalk.parsing.builtin import CnnPairExtractor
from synwalk.parsing.language import compute_type_evidence, match_sentences
from synwalk.runtime.executor import count_available_cores
from synwalk.text.languages.en import ENGLISH
from synwalk.text.normalizer import TokenNormalizer
from synwalk.text.relations import NO_RELATION, RELATION_NAMES, get_relation_index

NORMALIZER = TokenNormalizer()
TEXT_COMMENT = "# text = "


def make_pair(document: int, relation: int, head: str, dependent: str) -> synwalk.Pair:
    """A token that is not a word, such as "%", becomes the empty string."""
    words = (word or "" for word in NORMALIZER.normalize_tokens([head, dependent]))
    return synwalk.Pair(document, RELATION_NAMES[relation], *words)


def iter_spacy_pairs(
    pipeline: spacy.Language, texts: list[str], process_count: int = 1
) -> Iterator[synwalk.Pair]:
    for index, document in enumerate(pipeline.pipe(texts, batch_size=128, n_process=process_count)):
        for token in document:
            relation = get_relation_index(token.dep_, token.head.pos_, token.pos_)
            if relation != NO_RELATION:
                yield make_pair(index, relation, token.head.text, token.text)


def iter_gold_pairs(path: Path) -> Iterator[synwalk.Pair]:
    for sentence_index, sentence in enumerate(read_treebank(path)):
        forms, tags = sentence.forms, sentence.tags
        for index, head in enumerate(sentence.heads):
            relation = get_relation_index(sentence.labels[index], tags[head], tags[index])
            if relation != NO_RELATION:
                yield make_pair(sentence_index, relation, forms[head], forms[index])


def read_text(path: Path, max_characters: int = -1) -> list[str]:
    """Return the non-empty lines of a UTF-8 file, which may be compressed with xz."""
    open_file = lzma.open if path.suffix == ".xz" else open
    with open_file(path, "rt", encoding="utf-8") as file:
        return [line for line in file.read(max_characters).split("\n") if line.strip()]


def format_f1_scores(predicted: Iterable[synwalk.Pair], gold: Iterable[synwalk.Pair]) -> str:
    """A pair is correct if its sentence, its relation and both its words are."""
    predicted_counts = Counter(pair for pair in predicted if pair.head and pair.dependent)
    gold_counts = Counter(pair for pair in gold if pair.head and pair.dependent)
    correct = Counter(pair.relation for pair in (predicted_counts & gold_counts).elements())
    totals = Counter(pair.relation for pair in (predicted_counts + gold_counts).elements())
    return ", ".join(f"{name} {2 * correct[name] / totals[name]:.3f}" for name in RELATION_NAMES)


def report_accuracy(pipeline: spacy.Language, path: Path) -> None:
    comments = (line for line in read_text(path) if line.startswith(TEXT_COMMENT))
    texts = [line.removeprefix(TEXT_COMMENT) for line in comments]
    gold = list(iter_gold_pairs(path))
    print(path.name)
    for parser in ("auto", "builtin"):
        print(f"  {parser} F1: {format_f1_scores(synwalk.pairs(texts, parser=parser), gold)}")
    print(f"  spaCy F1: {format_f1_scores(iter_spacy_pairs(pipeline, texts), gold)}", flush=True)


def report_speed(pipeline: spacy.Language, texts: list[str]) -> None:
    for core_count in sorted({1, count_available_cores()}):
        seconds, _ = time_call(lambda count: list(synwalk.pairs(texts, threads=count)), core_count)
        spacy_pairs = iter_spacy_pairs(pipeline, texts, core_count)
        spacy_seconds, _ = time_call(list, spacy_pairs)
        print_ratio(f"Raw text to pairs, {core_count} core(s)", seconds, "spaCy", spacy_seconds)


def report_languages(paths: list[Path]) -> None:
    """Mix all the files into one shard, a line a document, so that context helps least."""
    lines_by_file = [read_text(path, 500_000) for path in paths]
    shard = build_text_shard(
        [DocumentChunk(line, True, "") for lines in lines_by_file for line in lines]
    )
    types, encoder = shard.unpack_types(), CnnPairExtractor(ENGLISH, True).encoder
    evidence = compute_type_evidence(types, encoder.encode_types(types), encoder, ENGLISH)
    is_english = np.repeat(match_sentences(shard, evidence), np.diff(shard.sentences))
    file_ends = shard.documents[np.cumsum([len(lines) for lines in lines_by_file])]
    for path, flags in zip(paths, np.split(is_english, file_ends), strict=False):
        print(f"{path}: {flags.mean():.2%} English")


def main() -> None:
    parser = create_parser(__doc__)
    parser.add_argument("--spacy", help="en_core_web_sm, by name or directory")
    parser.add_argument("--treebanks", type=Path, nargs="*", default=[], help="more test sets")
    parser.add_argument("--characters", type=int, default=8_000_000, help="of text to time")
    parser.add_argument("--languages", type=Path, nargs="*", help="monolingual text files")
    options = parser.parse_args()
    if options.languages:
        report_languages(options.languages)
    if options.spacy:
        pipeline = spacy.load(options.spacy, exclude=["ner", "lemmatizer"])
        for path in [options.data / "treebanks/en_ewt-ud-test.conllu.xz", *options.treebanks]:
            report_accuracy(pipeline, path)
        if options.characters:
            report_speed(
                pipeline, read_text(list_wiki_shards(options.data)[-1], options.characters)
            )


if __name__ == "__main__":
    main()
