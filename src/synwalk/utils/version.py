"""Identify the installed source code."""

import hashlib
from functools import cache
from pathlib import Path


@cache
def compute_code_version() -> str:
    """Return a hash of every module of the package. Results of other code are never reused."""
    digest = hashlib.sha256()
    for path in sorted(Path(__file__).parents[1].rglob("*.py")):
        digest.update(path.read_bytes())
    return digest.hexdigest()
