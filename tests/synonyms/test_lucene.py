"""Exported rules, loaded by the parser of Solr and Elasticsearch."""

import csv
import os
import random
import shutil
import subprocess
from pathlib import Path

import pytest

import synwalk
from synwalk.synonyms.lucene import has_token, remove_stop_words

JARS = [
    jar
    for name in ("core", "analyzers-common")
    for jar in Path("/usr/share/java").glob(f"lucene-{name}-8.*.jar")
]
pytestmark = pytest.mark.skipif(
    len(JARS) < 2 or not shutil.which("javac"), reason="needs a JDK and Debian's liblucene8-java"
)


def expand_query(query, *paths):
    """Return the query's tokens for each file, under the standard and then the English analyzer."""
    program = Path(__file__).with_name("LoadSynonyms.java")
    class_path = os.pathsep.join(map(str, JARS))
    command = ["java", "-XX:TieredStopAtLevel=1", "-cp", class_path, program, query, *paths]
    return subprocess.check_output(command, text=True, errors="replace").splitlines()


def test_exports_load_and_expand_queries(planted, tmp_path):
    paths = [tmp_path / name for name in ("default", "all", "with-stop-words")]
    synwalk.export(planted, paths[0], "synonyms")
    synwalk.export(planted, paths[1], "synonyms", threshold=0)
    synwalk.export(planted, paths[2], "synonyms", keep_stop_words=True)
    standard, english, *all_rules, kept_standard, kept_english = expand_query("GATT colour", *paths)
    expected = {"gatt", "agreement", "trade", "colour", "color"}
    assert set(standard.split()) == expected | {"general", "tariffs"}
    assert set(english.split()) == expected | {"gener", "tariff"}
    assert [expected <= set(line.split()) for line in all_rules] == [True, True]
    assert set(kept_standard.split()) == expected | {"general", "on", "tariffs", "and"}
    assert kept_english.startswith("REFUSED") and "position increment" in kept_english


def test_random_reviewed_terms_load(planted, tmp_path):
    rng = random.Random(0)
    pieces = [*"the OF a it's At no in bank é 7 1,000 中 ж ß x".split(), *" -.,'’&#=>\\_/:\"·"]  # noqa: SIM905
    texts = ("".join(rng.choices(pieces, k=rng.randint(1, 6))) for _ in range(5000))
    terms = [text for text in texts if has_token(remove_stop_words(text))]
    with (tmp_path / "pairs.csv").open("w", encoding="utf-8", newline="") as file:
        rows = [("term", "synonym"), *((term, "other") for term in terms), ("#a1=>b,c", "probe")]
        csv.writer(file).writerows(rows)
    with pytest.warns(synwalk.Notice, match="lost a stop word"):
        assert synwalk.export(planted, tmp_path / "rules", pairs=tmp_path / "pairs.csv") > 2000
    lines = expand_query("probe", tmp_path / "rules")
    assert [sorted(line.split()) for line in lines] == [["a1", "b", "c", "probe"]] * 2, lines
