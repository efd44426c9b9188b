import subprocess
import sys

import pytest

from synwalk.runtime.compilation import compile_kernel

CALLEE = """
from synwalk.runtime.compilation import {decorator}

@{decorator}
def get_factor():
    return {factor}
"""
CALLER = """
from callee import get_factor
from constants import OFFSET
from synwalk.runtime.compilation import compile_kernel

@compile_kernel
def transform_number(number):
    return number * get_factor() + OFFSET
"""


@pytest.mark.parametrize("decorator", ["compile_no_alloc_kernel", "compile_subroutine"])
def test_the_cache_follows_callees_and_constants_in_other_files(decorator, tmp_path):
    (tmp_path / "caller.py").write_text(CALLER)
    code = "from caller import transform_number as f; print(f(1), len(f.stats.cache_hits))"
    outputs = []
    for factor, offset in [(2, 0), (2, 0), (30, 0), (30, 100)]:
        (tmp_path / "callee.py").write_text(CALLEE.format(decorator=decorator, factor=factor))
        (tmp_path / "constants.py").write_text(f"OFFSET = {offset}")
        command = [sys.executable, "-B", "-c", code]
        outputs.append(subprocess.check_output(command, cwd=tmp_path, text=True).split())
    assert outputs == [["2", "0"], ["2", "1"], ["30", "0"], ["130", "0"]]


def test_a_kernel_compiles_where_nothing_can_be_cached():
    function = eval("lambda x: x + 1")  # it has no file, and so no cache directory
    assert compile_kernel(function)(1) == 2
