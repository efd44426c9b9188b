"""Compile Numba kernels, with a disk cache that follows their dependencies."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from types import FunctionType
from typing import Any

import numba
from numba.core.caching import FunctionCache
from numba.extending import register_jitable


def compile_kernel[F: Callable[..., Any]](function: F) -> F:
    """Compile on first use, cache on disk, and run without the interpreter lock."""
    return _create_dispatcher(function)


def compile_no_alloc_kernel[F: Callable[..., Any]](function: F) -> F:
    """As `compile_kernel`, for inner loops that allocate nothing.

    Such a kernel counts no references to its arrays, which would cause contention between threads.
    """
    return _create_dispatcher(function, _nrt=False)


def compile_subroutine[F: Callable[..., Any]](function: F) -> F:
    """As `compile_no_alloc_kernel`, for a function that kernels call. Python interprets it.

    It compiles faster: it has no Python entry point, and no version for each constant argument.
    """
    return register_jitable(error_model="numpy", _nrt=False)(function)


def _create_dispatcher(function: Any, **options: bool) -> Any:
    dispatcher = numba.njit(
        function, nogil=True, error_model="numpy", no_cfunc_wrapper=True, **options
    )
    with suppress(RuntimeError):  # neither the package's directory nor the user's cache is writable
        dispatcher._cache = _DependencyAwareCache(function)
    return dispatcher


class _DependencyAwareCache(FunctionCache):
    """Numba's own key covers only a kernel's file, though callees and constants are inlined."""

    def _index_key(self, signature: Any, codegen: Any) -> Any:
        return *super()._index_key(signature, codegen), _hash_dependencies(self._py_func)


def _hash_dependencies(function: FunctionType) -> str:
    """Return a hash of the source files and global constants that `function` reaches."""
    dependencies = {_hash_source(__file__)}
    pending, visited = [function], {function}
    while pending:
        caller = pending.pop()
        dependencies.add(_hash_source(caller.__code__.co_filename))
        for name in caller.__code__.co_names:
            value = caller.__globals__.get(name)
            callee = getattr(value, "py_func", None) or getattr(value, "__wrapped__", value)
            if isinstance(value, int | float | str | bytes):
                dependencies.add(f"{name}={value!r}")
            elif isinstance(callee, FunctionType) and callee not in visited:
                visited.add(callee)
                pending.append(callee)
    return hashlib.sha256("\n".join(sorted(dependencies)).encode()).hexdigest()


@cache
def _hash_source(file_name: str) -> str:
    return hashlib.sha256(Path(file_name).read_bytes()).hexdigest()
