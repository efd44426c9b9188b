"""The syntactic RAND-WALK process (Frandsen and Ge 2019, Definition 1), in the theory's units.

A discourse vector c walks on the unit sphere. At each step it gives a word a, with probability
proportional to exp(c . v_a). With probability p_syn, a is the root of a pair, whose other word b is
drawn in proportion to exp(c . v_b + T(v_a, v_b, c)). Each document starts its walk afresh.
"""

import math
from collections.abc import Iterator
from dataclasses import asdict, dataclass, fields
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from synwalk.errors import OptionError, check_choice, check_number
from synwalk.model.tensor import Tensor
from synwalk.runtime.runtime import open_runtime
from synwalk.utils.arrays import Array, compute_offsets, make_batch_slices
from synwalk.utils.files import PathLike, get_format_suffix
from synwalk.utils.linalg import compute_row_dots, normalize_rows
from synwalk.utils.output import write_atomically

_RANGES: dict[str, tuple[float, float]] = {
    "tokens": (1, 10**10),
    "words": (2, 100_000),
    "dim": (2, 1024),
    "rank": (1, 4096),
    "p_syn": (0.0, 1.0),
    "scale": (0.0, 10.0),
    "strength": (0.0, 10.0),
    "drift": (0.0, 1.0),
    "steps": (1, 10_000),
    "seed": (0, 2**63 - 1),
}
_CELLS = 1 << 18  # scores held at once


@dataclass(frozen=True)
class Process:
    """The options of `simulate`. docs/theory.md explains each."""

    tokens: int = 1_000_000
    words: int = 100
    dim: int = 16
    rank: int = 4
    p_syn: float = 0.3
    scale: float = 1.0
    strength: float = 1.0
    drift: float = 0.1
    steps: int = 30
    seed: int = 0


@dataclass(frozen=True)
class Text:
    """Word ids. A pair's other word stands just before its root."""

    tokens: Array  # int32
    documents: Array  # offsets
    roots: Array  # the position of each pair's root


class Simulation:
    """The true parameters, and the text that they give. Word i is spelt "wi"."""

    def __init__(self, process: Process) -> None:
        self.process, rng = process, np.random.default_rng(process.seed)
        self.words = tuple(f"w{number}" for number in range(process.words))
        scales = process.scale * rng.uniform(0.75, 1.25, (process.words, 1))
        self.vectors = (scales * rng.standard_normal((process.words, process.dim))).astype("f4")
        root, other, out = map(
            normalize_rows, rng.standard_normal((3, process.rank, process.dim), "f4")
        )
        self.tensor = Tensor(root.T, other.T, out * np.float32(process.strength))

    def word_chances(self, discourse: Array, roots: Array | None = None) -> Array:
        """P(word | c) for each row, or with `roots` P(b | a, c): (n, words)."""
        if roots is not None:
            tensor = self.tensor
            products = (self.vectors[roots] @ tensor.root) * (discourse @ tensor.out.T)
            discourse = discourse + products @ tensor.other.T
        odds = self.vectors @ discourse.T  # a column each: sums over words then run along memory
        odds -= odds.max(0)
        np.exp(odds, out=odds)
        odds /= odds.sum(0)
        return odds.T

    def walk(self, walks: int, rng: np.random.Generator) -> Iterator[Array]:
        """The discourse vectors of so many documents, step by step."""
        dim = self.process.dim
        discourse = normalize_rows(rng.standard_normal((walks, dim), np.float32))
        while True:
            yield discourse
            move = rng.standard_normal((walks, dim), np.float32)
            move = normalize_rows(move - discourse * compute_row_dots(move, discourse)[:, None])
            discourse = normalize_rows(
                discourse + np.float32(self.process.drift / math.sqrt(dim)) * move
            )

    @cached_property
    def text(self) -> Text:
        """All the text, in memory."""
        parts = list(self._parts())
        starts = compute_offsets([len(part.tokens) for part in parts])
        return Text(
            np.concatenate([part.tokens for part in parts]),
            compute_offsets(np.concatenate([np.diff(part.documents) for part in parts])),
            np.concatenate([part.roots + at for part, at in zip(parts, starts, strict=False)]),
        )

    def save(self, corpus: PathLike) -> Path:
        """Write CoNLL-U, and the true parameters beside it. Returns the path of those."""
        truth, tensor = Path(f"{corpus}.truth.npz"), self.tensor
        if get_format_suffix(Path(corpus)) != ".conllu":
            raise OptionError(
                f"{corpus}: end the name in .conllu, so that training reads its trees."
            )
        with write_atomically(Path(corpus)) as file:
            for part in self._parts():
                file.write(self._conllu(part).encode())
        with write_atomically(truth) as file:
            known: dict[str, Any] = asdict(self.process)
            known |= {"words": self.words, "vectors": self.vectors}
            np.savez(file, root=tensor.root, other=tensor.other, out=tensor.out, **known)
        return truth

    def _parts(self) -> Iterator[Text]:
        """As many whole documents as have `tokens` tokens on average."""
        process = self.process
        documents = math.ceil(process.tokens / (process.steps * (1 + process.p_syn)))
        size = max(min(_CELLS // max(process.words, process.dim), _CELLS // process.steps), 16)
        for some in make_batch_slices(documents, 16 * size):
            parts = [
                (some.start + s.start, s.stop - s.start)
                for s in make_batch_slices(some.stop - some.start, size)
            ]
            with open_runtime() as runtime:
                made = runtime.executor.map_items(lambda part: self._documents(*part), parts)
            yield from made

    def _documents(self, first: int, size: int) -> Text:
        process, rng = self.process, np.random.default_rng([self.process.seed, first, 1])

        def choose(chances: Array) -> Array:
            below = np.cumsum(chances.T[:-1], 0) < rng.random(len(chances), np.float32)
            return below.sum(0, dtype=np.int32)

        slots = np.full((size, process.steps, 2), -1, np.int32)
        for step, discourse in zip(range(process.steps), self.walk(size, rng), strict=False):
            slots[:, step, 1] = words = choose(self.word_chances(discourse))
            paired = np.flatnonzero(rng.random(size) < process.p_syn)
            slots[paired, step, 0] = choose(self.word_chances(discourse[paired], words[paired]))
        filled = slots >= 0
        roots = np.cumsum(filled).reshape(slots.shape)[..., 1][filled[..., 0]] - 1
        return Text(slots[filled], compute_offsets(filled.sum((1, 2))), roots)

    def _conllu(self, text: Text) -> str:
        """A document is one sentence. All but the pairs' adjectives hang on its last word."""
        sizes = np.diff(text.documents)
        numbers = np.arange(len(text.tokens)) - np.repeat(text.documents[:-1], sizes) + 1
        heads, roles = np.repeat(sizes, sizes), np.zeros(len(numbers), np.int8)
        heads[text.roots - 1], roles[text.roots - 1] = numbers[text.roots], 1
        heads[text.documents[1:] - 1], roles[text.documents[1:] - 1] = 0, 2
        tags, ends = ("NOUN", "ADJ", "NOUN"), ("dep\t_\t_\n", "amod\t_\t_\n", "root\t_\t_\n\n")
        starts = ["", "# newdoc\n1", *map(str, range(2, sizes.max() + 1))]
        columns = (each.tolist() for each in (numbers, text.tokens, heads, roles))
        return "".join(
            f"{starts[n]}\tw{word}\t_\t{tags[role]}\t_\t_\t{head}\t{ends[role]}"
            for n, word, head, role in zip(*columns, strict=True)
        )


def simulate(**options: Any) -> Simulation:
    """Draw a model's true parameters. Its `text` is made on first use; `save` writes CoNLL-U.

    The options are those of `synwalk simulate`, with underscores.
    """
    for name in options:
        check_choice("An option", name, [each.name for each in fields(Process)])
    given: dict[str, Any] = {
        name: check_number(name, value, *_RANGES[name])
        for name, value in options.items()
        if value is not None
    }
    return Simulation(Process(**given))
