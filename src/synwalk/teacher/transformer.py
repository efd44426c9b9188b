"""The teacher: a sentence-transformers model, loaded from the hub or a directory."""

import os
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from copy import deepcopy
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import xxhash

from synwalk.errors import OptionError, make_missing_extra_error
from synwalk.runtime.device import Device
from synwalk.utils.arrays import Array, make_batch_slices

_BATCH_TOKENS = {"cpu": 1024, "cuda": 16_384}
_PROBE_TEXT = "A probe: Straße, 42."


class Teacher:
    """Embeds texts. On the CPU, several threads may call `embed_texts` at once.

    Attributes:
        name: What the model's metadata records: the hub name, or the directory's last component.
        dim: The dimension of its embeddings.
        key: A cache input that identifies its weights, its preprocessing and the device.
    """

    def __init__(self, model: Any, name: str, device_name: str) -> None:
        self._model, self.name, self._device_name = model, name, device_name
        self._tokenizer = _copy_tokenizer(model)
        with limit_torch_threads():
            probe = self.embed_texts([_PROBE_TEXT])
        self.dim = int(probe.shape[1])
        digest = xxhash.xxh3_128(probe.tobytes())
        for parameter in model.parameters():
            digest.update(parameter.detach().float().cpu().contiguous().numpy())
        self.key = f"{digest.hexdigest()} {device_name}"

    def count_tokens(self, texts: Sequence[str]) -> Array:
        """Return each text's length in the teacher's tokens, which its cost is proportional to."""
        if self._tokenizer is None:
            return np.array([len(text.split()) for text in texts], np.int32)
        batches = (list(texts[batch]) for batch in make_batch_slices(len(texts), 4096))
        encodings = chain.from_iterable(map(self._tokenizer.encode_batch_fast, batches))
        return np.fromiter(map(len, encodings), np.int32)

    def embed_texts(self, texts: Sequence[str]) -> Array:
        """Return (len(texts), dim) float16 unit vectors. Texts of equal length are fastest."""
        longest = max(int(self.count_tokens(texts).max()), 1)
        vectors = self._model.encode(
            list(texts),
            batch_size=max(_BATCH_TOKENS[self._device_name] // longest, 1),
            normalize_embeddings=True,
            show_progress_bar=False,
        )
        return np.asarray(vectors, np.float16)

    def list_whole_words(self) -> list[str]:
        """Return the alphabetic words that the tokenizer keeps whole, in the order of its ids."""
        tokenizer = self._tokenizer
        if tokenizer is None:
            return []
        pieces = (tokenizer.decode([token_id]) for token_id in range(tokenizer.get_vocab_size()))
        words = dict.fromkeys(word for piece in pieces if (word := piece.strip()).isalpha())
        return [
            word
            for word in words
            if len(tokenizer.encode(f" {word}", add_special_tokens=False)) == 1
        ]


def open_teacher(source: str | os.PathLike[str], device: Device) -> Teacher:
    """Load a teacher, downloading it if `source` is a hub name that is not yet cached.

    Raises:
        OptionError: sentence-transformers is missing, or the model cannot be loaded.
    """
    path = Path(source).expanduser()
    is_directory = path.is_dir()
    is_path = not isinstance(source, str) or path.is_absolute() or source.startswith(".")
    if not is_directory and (is_path or path.exists()):
        raise OptionError(f"`teacher` must be a hub name or a directory; {path} is no directory.")
    model_class = _import_model_class()
    try:
        with _hide_progress_bars():
            model = model_class(str(path if is_directory else source), device=device.name)
        return Teacher(model, path.resolve().name if is_directory else str(source), device.name)
    except Exception as error:  # the hub client and the loaders raise many exception types
        action = "loaded from that directory" if is_directory else "downloaded, and is no directory"
        cause = str(error).strip().partition("\n")[0] or type(error).__name__
        raise OptionError(f"The `teacher` {source} could not be {action}: {cause}") from error


@contextmanager
def limit_torch_threads() -> Iterator[None]:
    """Give each PyTorch call one thread, so that its result does not depend on the thread count."""
    import torch

    thread_count = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(thread_count)


def _import_model_class() -> Any:
    try:
        # Under `-W error`, a dependency's deprecation warning would abort the import.
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            from sentence_transformers import SentenceTransformer
    except ImportError as error:
        requirement = "`teacher` needs sentence-transformers"
        if error.name == "sentence_transformers":
            raise make_missing_extra_error(requirement, "teacher") from None
        raise OptionError(f"{requirement}, which failed to import: {error}") from error
    return SentenceTransformer


def _copy_tokenizer(model: Any) -> Any:
    """Return a `tokenizers.Tokenizer` that does not pad; None if the model has another kind."""
    tokenizer = getattr(model.tokenizer, "backend_tokenizer", model.tokenizer)
    if not hasattr(tokenizer, "encode_batch_fast"):
        return None
    tokenizer = deepcopy(tokenizer)
    tokenizer.no_padding()
    return tokenizer


@contextmanager
def _hide_progress_bars() -> Iterator[None]:
    from transformers.utils import logging

    was_enabled = logging.is_progress_bar_enabled()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        if was_enabled:
            logging.enable_progress_bar()
