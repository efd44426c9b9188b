"""The built-in parser: a small convolutional network that predicts only the four relations.

    h = the sum of a token's feature embeddings
    h[i] += relu(W0 h[i - s] + W1 h[i] + W2 h[i + s] + b)      for each layer, with dilation s
    query, key, offset_scores, class_scores = out(h)
    P(relation) = softmax(class_scores)                        class 0 is "no relation"
    P(head = i + o) = softmax(query[i] . key[i + o] + offset_scores[o])

No operation crosses a sentence boundary. A token that selects itself has no head within range.
`text/languages/en/CARD.md` describes the weights and their training data.
"""

import hashlib
import io
import math
from importlib import resources
from typing import Any, NamedTuple

import numpy as np

from synwalk.corpus.shards import Shard
from synwalk.parsing.features import FEATURE_NAMES, FeatureEncoder
from synwalk.parsing.language import compute_type_evidence, match_sentences
from synwalk.parsing.pairs import ShardPairs
from synwalk.runtime.blas import warm_blas_buffers
from synwalk.runtime.compilation import compile_kernel, compile_subroutine
from synwalk.runtime.kernels import (
    LANES,
    allocate_padded,
    broadcast_lanes,
    load_lanes,
    max_lanes,
    store_lanes,
    sum_lanes,
)
from synwalk.runtime.runtime import Runtime
from synwalk.text import languages
from synwalk.text.language import Language
from synwalk.text.relations import NO_RELATION
from synwalk.utils.arrays import Array, make_batch_slices, split_by_offsets, unpack_strings

KEY_DIM = 32
MAX_HEAD_DISTANCE = 15
MIN_PAIR_PROBABILITY = 0.4
"""The threshold on P(relation) P(head), chosen on the EWT development set."""

# The output columns are the query, the key, the offset scores and the class scores.
OFFSET_COLUMN = 2 * KEY_DIM
CLASS_COLUMN = OFFSET_COLUMN + 2 * MAX_HEAD_DISTANCE + 1


class ParserWeights(NamedTuple):
    """The network's float32 parameters, as NumPy arrays or on a device."""

    embeddings: Any  # (feature rows, width)
    layers: Any  # (layer count, width, 3 * width): W0, W1 and W2 side by side
    biases: Any  # (layer count, width)
    output: Any  # (width, output columns)
    output_bias: Any  # (output columns,)


class CnnPairExtractor:
    """Runs the built-in parser on the CPU."""

    block_token_count = 768  # a block's activations fit in the level 2 cache
    blocks_per_task = 16

    def __init__(self, language: Language, skip_foreign_text: bool) -> None:
        """Load `language`'s weights. With `skip_foreign_text`, other languages yield no pairs."""
        assert language.parser_weights is not None
        content = resources.files(languages).joinpath(language.parser_weights).read_bytes()
        digest = hashlib.sha256(content).hexdigest()
        self.key = f"builtin {MIN_PAIR_PROBABILITY} {skip_foreign_text} {digest}"
        self.language = language
        self.skip_foreign_text = skip_foreign_text
        with np.load(io.BytesIO(content)) as arrays:
            self.encoder = FeatureEncoder([unpack_strings(arrays[name]) for name in FEATURE_NAMES])
            self.dilations: list[int] = arrays["dilations"].tolist()
            self.weights = ParserWeights(
                embeddings=arrays["table"] * arrays["scales"],
                layers=arrays["layers"],
                biases=arrays["biases"],
                output=arrays["out"],
                output_bias=arrays["out_bias"],
            )

    def extract_pairs(self, shard: Shard, runtime: Runtime) -> ShardPairs:
        types = shard.unpack_types()
        feature_rows = self.encoder.encode_types(types)
        type_evidence = compute_type_evidence(types, feature_rows, self.encoder, self.language)
        is_foreign = np.repeat(~match_sentences(shard, type_evidence), np.diff(shard.sentences))
        is_skipped = is_foreign & self.skip_foreign_text
        relations = np.empty(len(shard.tokens), np.int8)
        heads = np.empty(len(shard.tokens), np.int32)
        blocks = split_by_offsets(shard.sentences, self.block_token_count)

        def parse_blocks(task: slice) -> None:
            warm_blas_buffers()
            for first_sentence, end_sentence in blocks[task]:
                offsets = shard.sentences[first_sentence : end_sentence + 1]
                span = slice(offsets[0], offsets[-1])
                if not is_skipped[span].all():
                    self.predict_arcs(shard.tokens[span], offsets, feature_rows, relations, heads)
            task_offsets = shard.sentences[[blocks[task.start][0], blocks[task.stop - 1][1]]]
            runtime.progress.report_progress(int(task_offsets[1] - task_offsets[0]))

        tasks = make_batch_slices(len(blocks), self.blocks_per_task)
        runtime.executor.map_items(parse_blocks, tasks)
        relations[is_skipped] = NO_RELATION
        return ShardPairs.from_arcs(relations, heads, int(np.count_nonzero(is_foreign)))

    def predict_arcs(
        self,
        tokens: Array,
        sentence_offsets: Array,
        feature_rows: Array,
        relations: Array,
        heads: Array,
    ) -> None:
        """Predict the relation and the head of each token in one block of sentences.

        Args:
            tokens: The block's int32 type ids.
            sentence_offsets: Its sentences' offsets in the shard, followed by its end.
            feature_rows: The embedding rows of each type: (types, features) int32.
            relations: The shard's int8 output array, which is written at the block's positions.
            heads: The shard's int32 output array of head positions.
        """
        outputs = self.compute_outputs(tokens, sentence_offsets, feature_rows)
        _decode_arcs(outputs, sentence_offsets, relations, heads)

    def compute_outputs(self, tokens: Array, sentence_offsets: Array, feature_rows: Array) -> Array:
        """Return the last layer for one block: (tokens, output columns) float32."""
        weights = self.weights
        hidden = allocate_padded(len(tokens), weights.embeddings.shape[1])
        _sum_embeddings(tokens, feature_rows, weights.embeddings, hidden)
        products = np.empty((len(tokens), 3 * hidden.shape[1]), np.float32)
        for layer, dilation in enumerate(self.dilations):
            np.matmul(hidden, weights.layers[layer], out=products)
            _add_convolution(products, sentence_offsets, dilation, weights.biases, layer, hidden)
        outputs: Array = hidden @ weights.output
        outputs += weights.output_bias
        return outputs


@compile_kernel
def _sum_embeddings(tokens: Array, feature_rows: Array, embeddings: Array, hidden: Array) -> None:
    for position in range(len(tokens)):
        for feature in range(feature_rows.shape[1]):
            row = feature_rows[tokens[position], feature]
            for column in range(0, hidden.shape[1], LANES):
                total = load_lanes(hidden, position, column) + load_lanes(embeddings, row, column)
                store_lanes(hidden, position, column, total)


@compile_kernel
def _add_convolution(
    products: Array,
    sentence_offsets: Array,
    dilation: int,
    biases: Array,
    layer: int,
    hidden: Array,
) -> None:
    """Add one layer's residual to `hidden`. `products` has W0 h, W1 h and W2 h side by side."""
    width, block_start = hidden.shape[1], sentence_offsets[0]
    for sentence in range(len(sentence_offsets) - 1):
        start = sentence_offsets[sentence] - block_start
        end = sentence_offsets[sentence + 1] - block_start
        for position in range(start, end):
            for column in range(0, width, LANES):
                total = load_lanes(products, position, width + column)
                total += load_lanes(biases, layer, column)
                if position - dilation >= start:
                    total += load_lanes(products, position - dilation, column)
                if position + dilation < end:
                    total += load_lanes(products, position + dilation, 2 * width + column)
                residual = max_lanes(total, broadcast_lanes(0))
                previous = load_lanes(hidden, position, column)
                store_lanes(hidden, position, column, previous + residual)


@compile_kernel
def _decode_arcs(outputs: Array, sentence_offsets: Array, relations: Array, heads: Array) -> None:
    """Write each token's most probable relation and head, if they pass the threshold."""
    score_buffer = np.empty(2 * MAX_HEAD_DISTANCE + 1, np.float32)
    block_start = sentence_offsets[0]
    for sentence in range(len(sentence_offsets) - 1):
        start = sentence_offsets[sentence] - block_start
        end = sentence_offsets[sentence + 1] - block_start
        for position in range(start, end):
            relations[block_start + position] = NO_RELATION
            class_scores = outputs[position, CLASS_COLUMN:]
            relation = _find_argmax(class_scores[1:])
            if class_scores[0] > class_scores[1 + relation] + 1:  # P(relation) < 0.27
                continue
            first_head = max(start, position - MAX_HEAD_DISTANCE)
            end_head = min(end, position + MAX_HEAD_DISTANCE + 1)
            head_scores = score_buffer[: end_head - first_head]
            for head in range(first_head, end_head):
                products = broadcast_lanes(0)
                for column in range(0, KEY_DIM, LANES):
                    key = load_lanes(outputs, head, KEY_DIM + column)
                    products += load_lanes(outputs, position, column) * key
                offset_column = OFFSET_COLUMN + MAX_HEAD_DISTANCE + head - position
                offset_score = outputs[position, offset_column]
                head_scores[head - first_head] = sum_lanes(products) + offset_score
            best_index = _find_argmax(head_scores)
            probability = _compute_softmax(class_scores, 1 + relation)
            probability *= _compute_softmax(head_scores, best_index)
            if first_head + best_index != position and probability > MIN_PAIR_PROBABILITY:
                relations[block_start + position] = relation
                heads[block_start + position] = block_start + first_head + best_index


@compile_subroutine
def _find_argmax(scores: Array) -> int:
    best_index = 0
    for index in range(len(scores)):
        if scores[index] > scores[best_index]:
            best_index = index
    return best_index


@compile_subroutine
def _compute_softmax(scores: Array, index: int) -> float:
    """Return `softmax(scores)[index]`."""
    denominator = 0.0
    for score in scores:
        denominator += math.exp(score - scores[index])
    return 1 / denominator
