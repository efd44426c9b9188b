"""Train the built-in parser. src/synwalk/text/languages/en/CARD.md has the commands and data."""

import argparse
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import spacy
import torch
from batches import Batch, assemble_batch, build_feature_tables, sample_batches
from examples import Examples, read_gold_examples, read_silver_examples
from network import GOLD_TOKEN_COUNT, SILVER_TOKEN_COUNT, TILE_SIZE, ParserNetwork
from spacy.vocab import Vocab

from synwalk.parsing.builtin import MAX_HEAD_DISTANCE
from synwalk.parsing.features import FEATURE_NAMES, WORD_FEATURE, FeatureEncoder
from synwalk.text.relations import NO_RELATION, RELATIONS
from synwalk.utils.arrays import pack_strings

WARMUP_STEP_COUNT = 100
REPORTED_THRESHOLDS = (0.3, 0.4, 0.5)


def list_common_words(vocab: Vocab) -> list[str]:
    """Return the lower-case alphabetic words that have vectors, by descending frequency."""
    keys = sorted(vocab.vectors.key2row, key=vocab.vectors.key2row.get)
    words = (vocab.strings[key] for key in keys)
    return [word for word in words if word.islower() and word.isalpha()]


def select_word_vectors(vocab: Vocab, words: list[str]) -> torch.Tensor:
    """Return a zero row for unknown words, then each word's vector scaled to length 10."""
    vectors = np.zeros((len(words) + 1, vocab.vectors.shape[1]), np.float32)
    for row, word in enumerate(words, 1):
        vector = vocab.get_vector(word if vocab.has_vector(word) else word.title())
        vectors[row] = 10 * vector / max(np.linalg.norm(vector), 1e-9)
    return torch.tensor(vectors).bfloat16()


def concatenate_batches(*batches: Batch) -> Batch:
    """Return one batch of int64 tensors."""
    columns = zip(*batches, strict=True)
    return Batch(*(torch.tensor(np.concatenate(column)).long() for column in columns))


def build_evaluation_batch(examples: Examples, encoder: FeatureEncoder) -> Batch:
    """Return all the sentences in their own case, truncated to whole tiles."""
    sentence_ids = np.arange(len(examples.sentence_offsets) - 1)
    rows_by_casing = encoder.encode_types(examples.types)[None]
    size = len(examples.tokens) // TILE_SIZE * TILE_SIZE
    casings = np.zeros_like(sentence_ids)
    return concatenate_batches(
        assemble_batch(examples, sentence_ids, casings, rows_by_casing, size)
    )


@torch.no_grad()
def format_f1_scores(network: ParserNetwork, batch: Batch) -> str:
    """Return each relation's labelled F1 at several probability thresholds."""
    embedded = network.sum_embeddings(batch.feature_rows)
    _, class_scores, head_scores = network(embedded, batch, torch.zeros(len(embedded)))
    relation_probabilities, relations = class_scores.softmax(1)[:, 1:].max(1)
    head_probabilities, head_indices = head_scores.softmax(1).max(1)
    head_offsets = head_indices - MAX_HEAD_DISTANCE
    parts = []
    for threshold in REPORTED_THRESHOLDS:
        is_pair = (relation_probabilities * head_probabilities > threshold) & (head_offsets != 0)
        predicted = torch.where(is_pair, relations, NO_RELATION)
        correct = predicted[(predicted == batch.relations) & (head_offsets == batch.head_offsets)]
        scores = []
        for relation in range(len(RELATIONS)):
            total = (predicted == relation).sum() + (batch.relations == relation).sum()
            scores.append(f"{2 * (correct == relation).sum() / total:.3f}")
        parts.append(f"{threshold}: {' '.join(scores)}")
    return " | ".join(parts)


def fit_network(
    network: ParserNetwork, batches: Iterator[Batch], evaluation_batch: Batch, step_count: int
) -> None:
    """Train with Muon on the convolutions and AdamW on the rest, printing F1 ten times."""
    other_parameters = [
        parameter for name, parameter in network.named_parameters() if not name.startswith("layers")
    ]
    optimizers = [
        torch.optim.Muon(list(network.layers.parameters()), lr=0.01, weight_decay=0.02),
        torch.optim.AdamW(other_parameters, 0.004, (0.9, 0.99), weight_decay=0.05, fused=True),
    ]

    def compute_rate_factor(step: int) -> float:
        return min((step + 1) / WARMUP_STEP_COUNT, 1 - step / step_count)

    schedulers = [
        torch.optim.lr_scheduler.LambdaLR(optimizer, compute_rate_factor)
        for optimizer in optimizers
    ]
    is_silver = (torch.arange(GOLD_TOKEN_COUNT + SILVER_TOKEN_COUNT) >= GOLD_TOKEN_COUNT).float()
    compute_loss = torch.compile(network.compute_loss)
    network.embeddings.grad = torch.zeros_like(network.embeddings)
    start_time = time.monotonic()
    for step, batch in zip(range(1, step_count + 1), batches, strict=False):
        embedded = network.sum_embeddings(batch.feature_rows).detach().requires_grad_()
        loss = compute_loss(embedded, batch, is_silver)
        loss.backward()
        for rows in batch.feature_rows.T:  # several times faster than embedding_bag's backward pass
            network.embeddings.grad.index_add_(0, rows, embedded.grad)
        for optimizer, scheduler in zip(optimizers, schedulers, strict=True):
            optimizer.step()
            optimizer.zero_grad(set_to_none=False)
            scheduler.step()
        if step % max(step_count // 10, 1) == 0:
            seconds = time.monotonic() - start_time
            scores = format_f1_scores(network, evaluation_batch)
            print(f"{step} {seconds:.0f}s loss {loss.item():.3f} F1 {scores}", flush=True)


@torch.no_grad()
def save_weights(network: ParserNetwork, feature_tables: list[list[str]], path: Path) -> None:
    """Add the projected pretrained vectors to the word embeddings, and quantize to 8 bits."""
    embeddings = network.embeddings.clone()
    embeddings[: len(network.word_vectors)] += network.projection(network.word_vectors.float())
    scales = embeddings.abs().amax(1, keepdim=True) / 127
    np.savez_compressed(
        path,
        table=(embeddings / scales).round().to(torch.int8).numpy(),
        scales=scales.numpy(),
        layers=np.stack([layer.weight.T.numpy() for layer in network.layers]),
        biases=network.biases.numpy(),
        dilations=network.dilations,
        out=network.output.weight.T.numpy(),
        out_bias=network.output.bias.numpy(),
        **dict(zip(FEATURE_NAMES, map(pack_strings, feature_tables), strict=True)),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gold", type=Path, required=True, help="CoNLL-U to train on")
    parser.add_argument("--dev", type=Path, required=True, help="CoNLL-U to report F1 on")
    parser.add_argument("--silver", type=Path, nargs="+", required=True, help="from label_text.py")
    parser.add_argument("--vectors", required=True, help="a spaCy pipeline with word vectors")
    parser.add_argument("--out", type=Path, required=True, help="the .npz file to write")
    parser.add_argument("--steps", type=int, default=14_000)
    parser.add_argument("--width", type=int, default=64)
    parser.add_argument("--dilations", type=int, nargs="+", default=[1, 2, 4, 8, 2, 1])
    arguments = parser.parse_args()
    torch.manual_seed(0)
    rng = np.random.default_rng(0)

    gold, silver = read_gold_examples(arguments.gold), read_silver_examples(arguments.silver)
    vocab = spacy.load(arguments.vectors).vocab
    feature_tables = build_feature_tables([gold, silver], list_common_words(vocab))
    encoder = FeatureEncoder(feature_tables)
    word_vectors = select_word_vectors(vocab, feature_tables[WORD_FEATURE])
    network = ParserNetwork(encoder.row_count, word_vectors, arguments.width, arguments.dilations)
    batches = map(
        concatenate_batches,
        sample_batches(gold, encoder, GOLD_TOKEN_COUNT, word_dropout=0.1, rng=rng),
        sample_batches(silver, encoder, SILVER_TOKEN_COUNT, word_dropout=0.02, rng=rng),
    )
    evaluation_batch = build_evaluation_batch(read_gold_examples(arguments.dev), encoder)
    fit_network(network, batches, evaluation_batch, arguments.steps)
    save_weights(network, feature_tables, arguments.out)


if __name__ == "__main__":
    main()
