"""Time every command and public Python call, on small and large corpora. For Linux.

Prints a Markdown table. A command's cell has its wall time, its peak resident memory and, where
gensim does the same job, gensim's time over ours. "n/a" is a refusal, such as a comparison with no
groups. `queries.py` compares the Python calls with gensim's.
"""

import inspect
import lzma
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple
from urllib.request import urlopen

from common import SYNWALK, create_parser, read_memory_bytes, run_process, time_call

import synwalk
from synwalk.cli.commands import COMMAND_MODULES

PEER_SCRIPT = Path(__file__).with_name("peers.py")
SAVE_FOR_GENSIM = (
    "import sys; from gensim.models import KeyedVectors as K;"
    "K.load_word2vec_format(sys.argv[1], binary=True).save(sys.argv[2])"
)
MAX_REPEATED_CORPUS_WORDS = 200_000  # on larger corpora, what trains a second time is left out
QUICK_SECONDS = 0.3
USER_ERROR_STATUS = 2


class Timing(NamedTuple):
    name: str
    seconds: float | None = None
    peak_bytes: int = 0
    peer_seconds: float | None = None

    def format_cell(self) -> str:
        if self.seconds is None:
            return "n/a"
        units = [("s", 1.0), ("ms", 1e-3), ("µs", 1e-6)]
        unit, size = next((unit for unit in units if self.seconds >= unit[1]), units[-1])
        parts = [f"{format_rounded(self.seconds / size)} {unit}"]
        if self.peak_bytes:
            parts.append(f"{self.peak_bytes / 1e6:.0f} MB")
        if self.peer_seconds:
            parts.append(f"**{format_rounded(self.peer_seconds / self.seconds)}×**")
        return ", ".join(parts)


class Case(NamedTuple):
    """A corpus and its model. With no `corpus`, the model exists already."""

    corpus: Path | None
    model_path: Path
    field: str = "file"
    encoding: str = "utf-8"


def format_rounded(number: float) -> str:
    return f"{float(f'{number:.2g}'):g}"


def time_command(name: str, *values: object, peer: Sequence[object] = (), **options: Any) -> Timing:
    """Time one process. A query runs twice, so that the second run has its index and cache."""
    command = [*SYNWALK, name.split(",")[0].split()[0], *values]
    result = run_process(command, refusal=USER_ERROR_STATUS, **options)
    if result is None:
        return Timing(f"synwalk {name}")
    if not name.startswith(("train", "demo", "clean", "reproduce", "pairs", "verify")):
        result = run_process(command, **options)
    peer_seconds = run_process(peer).seconds if peer else None
    return Timing(f"synwalk {name}", result.seconds, result.peak_bytes, peer_seconds)


def time_function(
    name: str, function: Callable[..., object], *values: Any, **options: Any
) -> Timing:
    """Return the median of as many calls as fit in `QUICK_SECONDS`, and at least one."""
    durations: list[float] = []
    try:
        while sum(durations) < QUICK_SECONDS and len(durations) < 200:
            durations.append(time_call(partial(function, *values, **options))[0])
    except synwalk.Error:
        return Timing(name)
    return Timing(name, statistics.median(durations))


def select_queries(model: synwalk.Model) -> tuple[str, str, str, str]:
    """Return three fairly frequent words and a term."""
    a, b, c = [word for word in model.words[len(model) // 50 :] if word.isalpha()][:3]
    return a, b, c, model.phrases(1)[0].text if model.has_phrases else f"{a} {b}"


def time_training(case: Case, data: Path, scratch: Path) -> Iterator[Timing]:
    corpus = case.corpus, "--encoding", case.encoding
    yield time_command("train", *corpus, "-o", case.model_path)
    yield time_command("pairs", *corpus, stdout=subprocess.DEVNULL)
    info = synwalk.load(case.model_path).info()
    if info["corpus"]["words"] > MAX_REPEATED_CORPUS_WORDS:
        return
    yield time_function("pairs", lambda: list(synwalk.pairs(case.corpus)))
    yield time_function("train", lambda: synwalk.train(case.corpus, tempfile.mkdtemp(dir=scratch)))
    ratings = data / "phrases/mitchell-lapata-2010.txt"
    sizes = {"min_count": info["settings"]["min_count"], "dim": info["dim"], "rank": 100}
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in sizes.items()]
    yield time_command("reproduce", *corpus, "-o", scratch / "a", "--ratings", ratings, *flags)
    yield time_function(
        "reproduce", synwalk.reproduce, case.corpus, scratch / "b", ratings=ratings, **sizes
    )


def time_commands(case: Case, data: Path, scratch: Path, gensim: Path) -> Iterator[Timing]:
    path, output = case.model_path, scratch / "output.txt"
    a, b, c, term = select_queries(synwalk.load(path))
    synwalk.export(path, scratch / "words.bin", rows="words")
    run_process([gensim, "-c", SAVE_FOR_GENSIM, scratch / "words.bin", scratch / "words.kv"])
    peer = gensim, PEER_SCRIPT, "query", scratch / "words.kv"
    yield time_command("similar", path, a, peer=[*peer, "most_similar", a])
    yield time_command("similar --confidence", path, a, "--confidence")
    yield time_command("similarity", path, a, b, peer=[*peer, "similarity", a, b])
    yield time_command("analogy", path, a, b, c, peer=[*peer, "analogy", a, b, c])
    peer_export = [*peer, "save_word2vec_format", scratch / "peer.txt"]
    yield time_command("export", path, output, "--rows", "words", peer=peer_export)
    for name, *values in [
        ("evaluate", data / "words/SimLex-999.txt"),
        ("info",),
        ("phrases",),
        ("explain", term),
        ("synonyms",),
        ("search", term),
        ("examples", term),
        ("compare", a, "--by", case.field),
        ("probes", a, b),
        ("direction", f"{a}:{b}", f"{b}:{c}"),
        *[("verify",)] * (case.corpus is not None),
    ]:
        yield time_command(name, path, *values)
    start_time, command = time.perf_counter(), [*SYNWALK, "explore", path, "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        urlopen(server.stderr.readline().split()[1]).close()
        seconds = time.perf_counter() - start_time
        yield Timing("synwalk explore, to its first page", seconds, read_memory_bytes(server.pid))
        server.terminate()


def time_calls(case: Case, data: Path, scratch: Path) -> Iterator[Timing]:
    model = synwalk.load(case.model_path)
    usage, (a, b, c, term) = synwalk.Usage(model), select_queries(model)
    sentences = [row.before + row.match + row.after for row in usage.examples(model.words[0], 1000)]
    yield time_function("embed, up to 1,000 sentences", model.embed, sentences, unknown="infer")
    yield time_function("embed, an unseen word", model.embed, f"{a}{b}", unknown="infer")
    for function, *values in [
        (synwalk.load, case.model_path),
        (model.embed, term),
        (model.similar, a),
        (model.similarity, a, b),
        (model.analogy, a, b, c),
        (model.phrases,),
        (model.phrase_list,),
        (model.select_term_ids,),
        (model.explain, term),
        (model.relation, term),
        (model.synonyms,),
        (model.matrix, a),
        (model.info,),
        (model.split, term),
        (model.coverage, term),
        (model.word_id, a),
        (synwalk.evaluate, model, data / "words/wordsim353.tab"),
        (synwalk.direction, model, [(a, b), (b, c)]),
        (synwalk.probes, model, a, b),
        (synwalk.Usage, model),
        (usage.count, term),
        (usage.count_groups, case.field),
        (usage.examples, term),
        (usage.search, term),
        (usage.confidence, a),
        (usage.compare, a, case.field),
    ]:
        yield time_function(function.__name__, function, *values)
    yield time_function("export", synwalk.export, model, scratch / "words.bin", rows="words")
    if case.corpus:
        yield time_function("verify", synwalk.verify, model)
        yield time_function("differences", usage.differences, case.field)
        work = shutil.copytree(f"{case.model_path}.work", scratch / "copy", copy_function=os.link)
        yield Timing("clean", time_call(synwalk.clean, work)[0])
        yield time_command("clean", case.model_path)


def time_without_corpus(scratch: Path) -> Iterator[Timing]:
    yield time_command("--version")
    yield time_command("demo", "-o", scratch / "demo")
    yield time_command("simulate", "-o", scratch / "simulated.conllu")
    yield time_function("simulate", lambda: synwalk.simulate().text)


def list_unmeasured(names: Sequence[str]) -> list[str]:
    expected = {name for name in synwalk.__all__ if name.islower()}
    expected |= {f"synwalk {name}" for name in COMMAND_MODULES}
    for public_type in (synwalk.Model, synwalk.Usage):
        functions = inspect.getmembers(public_type, inspect.isfunction)
        expected |= {name for name, _ in functions if not name.startswith("_")}
    return sorted(expected - {name.split(",")[0] for name in names})


def main() -> None:
    parser = create_parser(__doc__)
    parser.add_argument(
        "--gensim-python", type=Path, required=True, help="an interpreter with gensim"
    )
    parser.add_argument("--reuters", type=Path, help="NLTK's directory of Reuters-21578 articles")
    parser.add_argument("--model", type=Path, help="a large model, with its work directory")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as directory_name:
        root = Path(directory_name)
        with lzma.open(options.data / "wiki/wiki-003.txt.xz", "rt", encoding="utf-8") as file:
            (root / "300KB.txt").write_text(file.read(300_000), "utf-8")
        cases = {"300 KB": Case(root / "300KB.txt", root / "small")}
        if options.reuters:
            cases["Reuters"] = Case(options.reuters, root / "reuters", "folder", "latin-1")
        if options.model:
            cases[options.model.name] = Case(None, options.model)
        columns = {}
        for label, case in cases.items():
            scratch = Path(tempfile.mkdtemp(dir=root))
            timings = [
                *(time_training(case, options.data, scratch) if case.corpus else ()),
                *time_commands(case, options.data, scratch, options.gensim_python),
                *time_calls(case, options.data, scratch),
            ]
            columns[label] = {timing.name: timing.format_cell() for timing in timings}
        other_timings = list(time_without_corpus(root))
    names = list(dict.fromkeys(name for column in columns.values() for name in column))
    print("| |", " | ".join(columns), "|\n" + "|---" * (len(columns) + 1) + "|")
    for name in sorted(names, key=lambda name: not name.startswith("synwalk")):
        print(f"| {name} |", " | ".join(column.get(name, "") for column in columns.values()), "|")
    print("\n| without a corpus | |\n|---|---|")
    for timing in other_timings:
        print(f"| {timing.name} | {timing.format_cell()} |")
    if unmeasured := list_unmeasured(names + [timing.name for timing in other_timings]):
        sys.exit(f"Not measured: {', '.join(unmeasured)}")


if __name__ == "__main__":
    main()
