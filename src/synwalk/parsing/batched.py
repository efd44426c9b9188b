"""The built-in parser in whole-array operations, for a GPU.

On a CPU, the kernels in `builtin` are faster and give the same pairs.
"""

from typing import Any

import numpy as np

from synwalk.parsing.builtin import (
    CLASS_COLUMN,
    KEY_DIM,
    MAX_HEAD_DISTANCE,
    MIN_PAIR_PROBABILITY,
    OFFSET_COLUMN,
    CnnPairExtractor,
    ParserWeights,
)
from synwalk.runtime.device import Device
from synwalk.text.language import Language
from synwalk.text.relations import NO_RELATION
from synwalk.utils.arrays import Array

_MAX_EXPONENT = 30  # prevents float32 overflow


class BatchedCnnPairExtractor(CnnPairExtractor):
    """Runs the built-in parser on a `Device`."""

    block_token_count = 1 << 18
    blocks_per_task = 1

    def __init__(self, language: Language, skip_foreign_text: bool, device: Device) -> None:
        super().__init__(language, skip_foreign_text)
        self.key += f" {device.key}"
        self._device = device
        self._device_weights = ParserWeights(*map(device.to_device, self.weights))

    def predict_arcs(
        self,
        tokens: Array,
        sentence_offsets: Array,
        feature_rows: Array,
        relations: Array,
        heads: Array,
    ) -> None:
        device = self._device
        sentence_lengths = np.diff(sentence_offsets)
        sentence_ids = np.repeat(np.arange(len(sentence_lengths)), sentence_lengths)
        sentence_ids = device.to_device(sentence_ids)
        outputs = self._run_network(device.to_device(feature_rows[tokens]), sentence_ids)
        block_relations, head_offsets = self._decode_arcs(outputs, sentence_ids)
        span = slice(sentence_offsets[0], sentence_offsets[-1])
        relations[span] = device.to_numpy(block_relations)
        heads[span] = np.arange(span.start, span.stop) + device.to_numpy(head_offsets)

    def _run_network(self, token_rows: Any, sentence_ids: Any) -> Any:
        """Return the last layer (tokens, output columns) for embedding rows (tokens, features)."""
        weights = self._device_weights
        hidden = weights.embeddings[token_rows].sum(1)
        width = hidden.shape[1]
        for layer, dilation in enumerate(self.dilations):
            products = hidden @ weights.layers[layer]
            total = products[:, width:-width] + weights.biases[layer]
            for rows, offset in (products[:, :width], -dilation), (products[:, -width:], dilation):
                shifted_rows, is_same_sentence = self._shift_rows(rows, offset, sentence_ids)
                total += shifted_rows * is_same_sentence[:, None]
            hidden += total.clip(0)
        return hidden @ weights.output + weights.output_bias

    def _decode_arcs(self, outputs: Any, sentence_ids: Any) -> tuple[Any, Any]:
        """Return each token's relation, and the offset from it to its head."""
        xp = self._device.xp
        queries, keys = outputs[:, :KEY_DIM], outputs[:, KEY_DIM:OFFSET_COLUMN]
        head_scores = outputs[:, OFFSET_COLUMN:CLASS_COLUMN]
        for index, offset in enumerate(range(-MAX_HEAD_DISTANCE, MAX_HEAD_DISTANCE + 1)):
            shifted_keys, is_same_sentence = self._shift_rows(keys, offset, sentence_ids)
            scores = head_scores[:, index] + (queries * shifted_keys).sum(1)
            head_scores[:, index] = xp.where(is_same_sentence, scores, -np.inf)
        class_scores = outputs[:, CLASS_COLUMN:]
        class_margins = class_scores - xp.amax(class_scores[:, 1:], 1)[:, None]
        inverse_probabilities = xp.exp(head_scores - xp.amax(head_scores, 1)[:, None]).sum(1)
        inverse_probabilities *= xp.exp(class_margins.clip(max=_MAX_EXPONENT)).sum(1)
        head_offsets = head_scores.argmax(1) - MAX_HEAD_DISTANCE
        is_pair = (head_offsets != 0) & (inverse_probabilities < 1 / MIN_PAIR_PROBABILITY)
        return xp.where(is_pair, class_scores[:, 1:].argmax(1), NO_RELATION), head_offsets

    def _shift_rows(self, rows: Any, offset: int, sentence_ids: Any) -> tuple[Any, Any]:
        """Return `rows[i + offset]` for each token i, and whether it is in the same sentence."""
        xp = self._device.xp
        is_same_sentence = xp.roll(sentence_ids, -offset, 0) == sentence_ids
        wrapped_positions = slice(-offset, None) if offset > 0 else slice(-offset)
        is_same_sentence[wrapped_positions] = False
        return xp.roll(rows, -offset, 0), is_same_sentence
