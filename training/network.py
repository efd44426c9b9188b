"""The PyTorch equivalent of `synwalk.parsing.builtin`, with its training loss."""

import torch
from batches import Batch
from torch import Tensor, nn
from torch.nn import functional

from synwalk.parsing.builtin import KEY_DIM, MAX_HEAD_DISTANCE
from synwalk.parsing.features import WORD_FEATURE
from synwalk.text.relations import NO_RELATION, RELATIONS

TILE_SIZE = 64
"""Head scores are computed for tiles of this many tokens. A batch is a whole number of tiles."""
GOLD_TOKEN_COUNT, SILVER_TOKEN_COUNT = 4 * TILE_SIZE, 124 * TILE_SIZE
"""A training batch has the gold tokens first."""

OFFSET_COUNT = 2 * MAX_HEAD_DISTANCE + 1
CLASS_COUNT = len(RELATIONS) + 1
AUXILIARY_CLASS_COUNT = 64  # an upper bound on the number of tags, and of labels


class ParserNetwork(nn.Module):
    def __init__(self, row_count: int, word_vectors: Tensor, width: int, dilations: list[int]):
        """`word_vectors` has a fixed pretrained vector for each of the word feature's rows."""
        super().__init__()
        self.dilations = dilations
        self.word_vectors = word_vectors
        self.embeddings = nn.Parameter(0.05 * torch.randn(row_count, width))
        self.projection = nn.Linear(word_vectors.shape[1], width, bias=False)
        self.silver_embedding = nn.Parameter(torch.zeros(width))
        self.layers = nn.ModuleList(nn.Linear(width, 3 * width, bias=False) for _ in dilations)
        self.biases = nn.Parameter(torch.zeros(len(dilations), width))
        self.output = nn.Linear(width, 2 * KEY_DIM + OFFSET_COUNT + CLASS_COUNT)
        self.auxiliary_output = nn.Linear(width, 4 * AUXILIARY_CLASS_COUNT)  # gold, then silver
        for layer in self.layers:
            nn.init.normal_(layer.weight, std=0.5 / (3 * width) ** 0.5)

    def sum_embeddings(self, feature_rows: Tensor) -> Tensor:
        return functional.embedding_bag(feature_rows, self.embeddings, mode="sum")

    def forward(
        self, embedded: Tensor, batch: Batch, is_silver: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Return each token's last hidden state, class scores and head scores."""
        word_vectors = self.word_vectors[batch.feature_rows[:, WORD_FEATURE]].float()
        hidden = embedded + self.projection(word_vectors)
        hidden = hidden + is_silver[:, None] * self.silver_embedding
        for layer, bias, dilation in zip(self.layers, self.biases, self.dilations, strict=True):
            left, centre, right = layer(hidden).chunk(3, 1)
            left = functional.pad(left[:-dilation], (0, 0, dilation, 0))
            right = functional.pad(right[dilation:], (0, 0, 0, dilation))
            left = left * (batch.left_counts >= dilation)[:, None]
            right = right * (batch.right_counts >= dilation)[:, None]
            hidden = hidden + (left + centre + right + bias).relu()
        column_counts = [KEY_DIM, KEY_DIM, OFFSET_COUNT, CLASS_COUNT]
        queries, keys, offset_scores, class_scores = self.output(hidden).split(column_counts, 1)
        head_scores = (compute_banded_dots(queries, keys) + offset_scores).float()
        offsets = torch.arange(-MAX_HEAD_DISTANCE, MAX_HEAD_DISTANCE + 1)
        is_before_sentence = offsets < -batch.left_counts[:, None]
        is_after_sentence = offsets > batch.right_counts[:, None]
        head_scores = head_scores.masked_fill(is_before_sentence | is_after_sentence, -1e4)
        return hidden, class_scores.float(), head_scores

    def compute_loss(self, embedded: Tensor, batch: Batch, is_silver: Tensor) -> Tensor:
        with torch.autocast("cpu", torch.bfloat16):
            hidden, class_scores, head_scores = self(embedded, batch, is_silver)
            gold_weight, silver_weight = self.auxiliary_output.weight.chunk(2)
            gold_scores = hidden[:GOLD_TOKEN_COUNT] @ gold_weight.T
            silver_scores = hidden[GOLD_TOKEN_COUNT:] @ silver_weight.T
            tag_scores, label_scores = torch.cat([gold_scores, silver_scores]).float().chunk(2, 1)
        # A token whose head is out of range, or beyond the end of the batch, selects itself.
        offsets = batch.head_offsets
        is_in_range = offsets.abs() <= MAX_HEAD_DISTANCE
        is_in_batch = (offsets >= -batch.left_counts) & (offsets <= batch.right_counts)
        head_targets = offsets * (is_in_range & is_in_batch) + MAX_HEAD_DISTANCE
        head_losses = functional.cross_entropy(head_scores, head_targets, reduction="none")
        head_weights = torch.where(batch.relations != NO_RELATION, 2.0, 0.05)
        return (
            2 * functional.cross_entropy(class_scores, batch.relations + 1)
            + (head_weights * head_losses).mean()
            + 0.15 * functional.cross_entropy(tag_scores, batch.tag_ids)
            + 0.15 * functional.cross_entropy(label_scores, batch.label_ids)
        )


def compute_banded_dots(queries: Tensor, keys: Tensor) -> Tensor:
    """Return `queries[i] . keys[i + offset]` for every offset in range: (tokens, offsets)."""
    padded_keys = functional.pad(keys, (0, 0, MAX_HEAD_DISTANCE, MAX_HEAD_DISTANCE))
    key_tiles = padded_keys.unfold(0, TILE_SIZE + 2 * MAX_HEAD_DISTANCE, TILE_SIZE)
    products = queries.reshape(-1, TILE_SIZE, KEY_DIM) @ key_tiles
    # Rows that are one element longer shift row i left by i, which aligns the band.
    skewed = functional.pad(products.flatten(1), (0, TILE_SIZE))
    return skewed.reshape(-1, TILE_SIZE, TILE_SIZE + OFFSET_COUNT)[..., :OFFSET_COUNT].flatten(0, 1)
