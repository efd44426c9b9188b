"""The Python peers, as processes. This script runs in gensim's interpreter, without synwalk.

peers.py skipgram|cbow|phrases|pmi-svd TEXT OUTPUT DIM MIN_COUNT THREADS
peers.py embed Word2Vec|FastText DIRECTORY DIM MIN_COUNT THREADS
peers.py query SAVED_VECTORS METHOD ARGUMENT...

TEXT has one tokenized document on each line. OUTPUT is in word2vec's binary format.
"""

import json
import sys
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

WINDOW = 5
SUBSAMPLE = 1e-4
SMOOTHING = 0.75
FASTTEXT_DEFAULTS = {"alpha": 0.05, "sample": 1e-4}  # where gensim's differ from the original's
MAX_REPEAT_SECONDS = 2


def train_gensim(name: str, text: str, output: str, dim: int, min_count: int, threads: int) -> None:
    """Train Word2Vec; for "phrases", skip-gram on the text after two passes of `Phrases`."""
    from gensim.models import Word2Vec

    if name == "phrases":
        text = merge_phrases(merge_phrases(text, f"{output}.2.txt"), f"{output}.3.txt")
    model = Word2Vec(
        corpus_file=text, sg=name != "cbow", vector_size=dim, min_count=min_count, workers=threads
    )
    model.wv.save_word2vec_format(output, binary=True)


def merge_phrases(text: str, output: str) -> str:
    """Write `text` to `output` with its collocations joined, and return `output`."""
    from gensim.models.phrases import ENGLISH_CONNECTOR_WORDS, Phrases
    from gensim.models.word2vec import LineSentence
    from gensim.utils import save_as_line_sentence

    phrases = Phrases(LineSentence(text), connector_words=ENGLISH_CONNECTOR_WORDS).freeze()
    save_as_line_sentence(phrases[LineSentence(text)], output)
    return output


def train_pmi_svd(text: str, output: str, dim: int, min_count: int) -> None:
    """Apply synwalk's subsampling, distance weights and smoothing with SciPy and scikit-learn."""
    import numpy as np
    from scipy import sparse
    from sklearn.utils.extmath import randomized_svd

    with Path(text).open(encoding="utf-8") as lines:
        documents = [line.split() for line in lines]
    word_counts = Counter(word for document in documents for word in document)
    words = [word for word, count in word_counts.most_common() if count >= min_count]
    id_by_word = {word: word_id for word_id, word in enumerate(words)}
    encoded = [
        np.array([id_by_word[word] for word in document if word in id_by_word], np.int32)
        for document in documents
    ]
    word_ids = np.concatenate(encoded)
    document_ids = np.repeat(np.arange(len(encoded)), list(map(len, encoded)))
    ratios = SUBSAMPLE * len(word_ids) / np.bincount(word_ids)
    is_kept = np.random.default_rng(0).random(len(word_ids)) < (np.sqrt(ratios) + ratios)[word_ids]
    word_ids, document_ids = word_ids[is_kept], document_ids[is_kept]

    matrix = sparse.csr_array((len(words), len(words)), dtype=np.float32)
    for distance in range(1, WINDOW + 1):
        is_pair = document_ids[distance:] == document_ids[:-distance]
        weights = np.full(is_pair.sum(), (WINDOW + 1 - distance) / WINDOW, np.float32)
        cells = word_ids[distance:][is_pair], word_ids[:-distance][is_pair]
        matrix += sparse.csr_array((weights, cells), matrix.shape)
    matrix = (matrix + matrix.T).tocoo()
    row_sums = matrix.sum(1)
    context_probabilities = row_sums**SMOOTHING / np.sum(row_sums**SMOOTHING)
    pmi = np.log(matrix.data / row_sums[matrix.row] / context_probabilities[matrix.col])
    matrix.data = np.maximum(pmi, 0)
    matrix.eliminate_zeros()
    left_vectors, singular_values, _ = randomized_svd(matrix.tocsr(), dim, n_iter=5, random_state=0)

    vectors = (left_vectors * np.sqrt(singular_values)).astype("<f4")
    with Path(output).open("wb") as file:
        file.write(f"{len(words)} {dim}\n".encode())
        for word, vector in zip(words, vectors, strict=True):
            file.write(word.encode() + b" " + vector.tobytes())


def measure_embedding(embed: Callable[[list[str]], Any], texts: list[str]) -> tuple[Any, float]:
    """Return the vectors, and the texts per second of the fastest of several calls."""
    durations: list[float] = []
    while sum(durations) < MAX_REPEAT_SECONDS or len(durations) < 2:
        start_time = time.perf_counter()
        vectors = embed(texts)
        durations.append(time.perf_counter() - start_time)
    return vectors, len(texts) / min(durations)


def embed_with_gensim(name: str, directory: Path, dim: int, min_count: int, threads: int) -> None:
    """Train skip-gram on text.txt, embed the lists in texts.json, and write embeddings.npz."""
    import numpy as np
    from gensim import models, utils

    start_time, text_path = time.perf_counter(), str(directory / "text.txt")
    sizes = {"vector_size": dim, "min_count": min_count, "workers": threads}
    defaults = FASTTEXT_DEFAULTS if name == "FastText" else {}
    vectors = getattr(models, name)(corpus_file=text_path, sg=1, **sizes, **defaults).wv
    arrays: dict[str, Any] = {"training seconds": time.perf_counter() - start_time}

    def embed_texts(texts: list[str]) -> Any:
        token_lists = (list(utils.tokenize(text, lowercase=True)) or [text] for text in texts)
        return np.stack([vectors.get_mean_vector(tokens) for tokens in token_lists])

    for key, texts in json.loads((directory / "texts.json").read_text()).items():
        arrays[key], arrays[f"{key} rate"] = measure_embedding(embed_texts, texts)
    np.savez(directory / "embeddings.npz", **arrays)


def run_query(saved_vectors: str, method: str, *words: str) -> None:
    from gensim.models import KeyedVectors

    vectors = KeyedVectors.load(saved_vectors, mmap="r")
    if method == "analogy":
        print(vectors.most_similar(list(words[1:]), [words[0]]))
    else:
        print(getattr(vectors, method)(*words))


def main() -> None:
    match sys.argv[1:]:
        case ["query", *arguments]:
            run_query(*arguments)
        case ["embed", name, directory, dim, min_count, threads]:
            embed_with_gensim(name, Path(directory), int(dim), int(min_count), int(threads))
        case ["pmi-svd", text, output, dim, min_count, _]:
            train_pmi_svd(text, output, int(dim), int(min_count))
        case [name, text, output, dim, min_count, threads]:
            train_gensim(name, text, output, int(dim), int(min_count), int(threads))
        case _:
            sys.exit(__doc__)


if __name__ == "__main__":
    main()
