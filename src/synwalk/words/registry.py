"""The word trainers, by model name and device.

A trainer's module is imported on first use, so this one imports neither Numba nor PyTorch.
"""

from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from synwalk.words.trainer import WordTrainer

WORD_TRAINERS = {
    ("skipgram", "cpu"): "synwalk.words.skipgram:SkipGramTrainer",
    ("skipgram", "cuda"): "synwalk.words.skipgram_gpu:GpuSkipGramTrainer",
    ("cbow", "cpu"): "synwalk.words.cbow:CbowTrainer",
    ("glove", "cpu"): "synwalk.words.glove:GloveTrainer",
    ("pmi-svd", "cpu"): "synwalk.words.pmi_svd:PmiSvdTrainer",
    ("randwalk", "cpu"): "synwalk.words.randwalk:RandWalkTrainer",
}
WORD_MODEL_NAMES = tuple(name for name, device in WORD_TRAINERS if device == "cpu")
DEFAULT_WORD_MODEL = "skipgram"


def get_word_trainer(
    name: str, device: str = "cpu", objective: str | None = None
) -> "WordTrainer[Any]":
    """Return the trainer of the word model `name` for `device` and `objective`, or its CPU one."""
    if class_path := WORD_TRAINERS.get((name, device)):
        trainer = resolve_name(class_path)()
        if trainer.supports_objective(objective):
            return trainer
    return resolve_name(WORD_TRAINERS[name, "cpu"])()
