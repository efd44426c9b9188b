"""Every word model, without word families and with the paper's tensor, on the same text."""

import tempfile
from pathlib import Path

from common import create_parser, format_word_scores, list_wiki_shards

import synwalk
from synwalk.words.registry import WORD_MODEL_NAMES, get_word_trainer


def main() -> None:
    parser = create_parser(__doc__)
    parser.add_argument("--shards", type=int, default=5)
    options = parser.parse_args()
    corpus = list_wiki_shards(options.data, options.shards)
    ratings = options.data / "phrases/mitchell-lapata-2010.txt"
    with tempfile.TemporaryDirectory() as directory:
        output = Path(directory, "m")
        for name in WORD_MODEL_NAMES:
            share_forms = 0 if "share_forms" in get_word_trainer(name).defaults else None
            model = synwalk.train(
                corpus, output, words=name, tensor_objective="counts", share_forms=share_forms
            )
            print(f"{name}, {model}\n  {format_word_scores(output, options.data)}")
            for method in ("additive", "tensor"):
                scores = synwalk.evaluate(model, ratings, method=method)
                print(f"  {method}:", " / ".join(f"{row.score:.3f}" for row in scores), flush=True)


if __name__ == "__main__":
    main()
