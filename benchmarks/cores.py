"""How each stage of a default run at d = 300 scales with the number of cores."""

import os
import tempfile
from pathlib import Path

from common import create_parser, list_wiki_shards
from stage_times import compile_kernels, measure_stages, print_stage_table


def main() -> None:
    parser = create_parser(__doc__)
    parser.add_argument("--shards", type=int, default=4)
    parser.add_argument("--cores", type=int, nargs="+", default=[1, 2, os.process_cpu_count()])
    options = parser.parse_args()
    files = list_wiki_shards(options.data, options.shards)
    with tempfile.TemporaryDirectory() as name:
        compile_kernels(files[0], Path(name))
        runs = {
            f"{core_count} core(s)": measure_stages(files, Path(name, "m"), core_count)
            for core_count in dict.fromkeys(options.cores)
        }
    print_stage_table(runs)


if __name__ == "__main__":
    main()
