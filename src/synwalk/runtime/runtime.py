"""The resources that a computation runs with. None of them changes a result on the CPU."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from synwalk.errors import NoticeLog
from synwalk.runtime.device import CPU, Device
from synwalk.runtime.executor import Executor
from synwalk.runtime.memory import MemoryBudget
from synwalk.runtime.progress import ProgressReporter


@dataclass(frozen=True)
class Runtime:
    """The default is one thread, no memory limit, the CPU, and no reporting.

    Attributes:
        executor: Runs tasks on threads or on a cluster.
        memory: Allocates the arrays that grow with the corpus, and enforces the memory limit.
        device: Where matrix products run.
        progress: Reports on the current stage.
        notices: Collects the notices that are saved with the model.
        checkpoint_directory: Where a trainer may save its state between epochs, or None.
    """

    executor: Executor = field(default_factory=lambda: Executor(1))
    memory: MemoryBudget = field(default_factory=MemoryBudget)
    device: Device = CPU
    progress: ProgressReporter = field(default_factory=ProgressReporter)
    notices: NoticeLog = field(default_factory=NoticeLog)
    checkpoint_directory: Path | None = None


@contextmanager
def open_runtime(thread_count: int | None = None, device: Device = CPU) -> Iterator[Runtime]:
    """Yield a runtime with a pool of `thread_count` threads (default: one for each core)."""
    with Executor(thread_count) as executor:
        yield Runtime(executor, device=device)
