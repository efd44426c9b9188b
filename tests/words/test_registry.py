import subprocess
import sys

import pytest

from synwalk.words.registry import get_word_trainer


def test_the_registry_imports_no_compiler_or_framework():
    script = (
        "import sys, synwalk.words.registry, synwalk.words.settings;"
        "print(sorted(sys.modules.keys() & {'numba', 'torch', 'sklearn'}))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[]\n"


def test_a_model_without_a_gpu_trainer_falls_back_to_the_cpu():
    assert type(get_word_trainer("glove", "cuda")) is type(get_word_trainer("glove"))


@pytest.mark.parametrize(
    ("name", "token_count", "vocabulary_size", "expected"),
    [
        ("skipgram", 90_000_000, 50_000, (5, 1e-4, 0.05)),
        ("skipgram", 500_000, 100, (10, 4e-4, 0.05)),
        ("cbow", 100, 10, (50, 1, 0.1)),
        ("glove", 3_000_000, 20_000, (10, 1e-4, 2.5)),
        ("glove", 90_000_000, 50_000, (10, 1e-4, 1.0)),
        ("randwalk", 500_000, 250, (40, 0, 1.5)),
        ("pmi-svd", 500_000, 250, (0, 4e-4, 0)),
    ],
)
def test_defaults_follow_the_corpus_size(name, token_count, vocabulary_size, expected):
    trainer = get_word_trainer(name)
    settings = trainer.adapt_settings(trainer.make_settings(10), token_count, vocabulary_size)
    assert (settings.epochs, settings.subsample, settings.learning_rate) == expected
