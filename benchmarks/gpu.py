"""A default run at d = 300 with a GPU and all cores, against two cores of the same machine.

Both start from raw text, in a new process. A word trainer's rate counts each corpus word once in
each epoch, before subsampling, as word2vec and gensim do.
"""

import os
import tempfile
from pathlib import Path

from common import create_parser, format_word_scores, list_wiki_shards
from stage_times import compile_kernels, measure_stages, print_stage_table

import synwalk


def main() -> None:
    parser = create_parser(__doc__)
    parser.add_argument("--shards", type=int)
    options = parser.parse_args()
    files, runs = list_wiki_shards(options.data, options.shards), {}
    with tempfile.TemporaryDirectory() as name:
        for device, core_count in (("cpu", 2), ("cuda", os.process_cpu_count())):
            output = Path(name, device)
            compile_kernels(files[0], Path(name), device)
            runs[device] = seconds = measure_stages(files, output, core_count, device)
            metadata = synwalk.load(output).metadata
            word_count = metadata.corpus.word_count
            rate = word_count * len(metadata.losses) / seconds["Word vectors"]
            print(f"{device}: {word_count:,} words, {rate / 1e6:.1f}M a second")
            print(f"  {format_word_scores(output, options.data)}", flush=True)
    print_stage_table(runs)


if __name__ == "__main__":
    main()
