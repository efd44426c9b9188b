"""Progress on standard error: bars on a terminal, and plain lines in a log."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from datetime import timedelta

from rich import progress as rich_progress
from rich.console import Console

from synwalk.cli.output import print_message
from synwalk.runtime.progress import Progress, ProgressCallback

_LOG_INTERVAL_SECONDS = 30


@contextmanager
def show_progress() -> Iterator[ProgressCallback]:
    """Yield a callback that displays progress events until the block ends."""
    console = Console(stderr=True)
    bars = rich_progress.Progress(
        rich_progress.TextColumn("{task.description:<22}"),
        rich_progress.BarColumn(),
        rich_progress.TaskProgressColumn(),
        rich_progress.TimeElapsedColumn(),
        rich_progress.TextColumn("left"),
        rich_progress.TimeRemainingColumn(),
        console=console,
        transient=True,
        redirect_stdout=False,
        refresh_per_second=4,
        disable=not console.is_terminal,
    )
    with nullcontext() if bars.disable else bars:
        yield _ProgressDisplay(bars).show_event


class _ProgressDisplay:
    def __init__(self, bars: rich_progress.Progress) -> None:
        self._bars = bars
        self._task_id = bars.add_task("Starting", total=None)
        self._stage = ""
        self._start_time = self._log_time = 0.0

    def show_event(self, event: Progress) -> None:
        now = time.monotonic()
        if event.stage != self._stage:
            self._stage = event.stage
            self._start_time = self._log_time = now
            self._bars.remove_task(self._task_id)
            self._task_id = self._bars.add_task(event.stage, total=None)
        self._bars.update(self._task_id, completed=event.done, total=event.total)
        elapsed_seconds = now - self._start_time
        is_log_due = self._bars.disable and now - self._log_time > _LOG_INTERVAL_SECONDS
        if event.loss is not None:
            print_message(f"{event.stage}: epoch {event.epoch}, mean loss {event.loss:.4f}")
        elif event.finished:
            outcome = "reused" if event.reused else f"done in {elapsed_seconds:.1f} s"
            print_message(f"{event.stage}: {outcome}")
        elif is_log_due and event.total and event.done:
            remaining = timedelta(seconds=round(elapsed_seconds * (event.total / event.done - 1)))
            print_message(f"{event.stage}: {event.done / event.total:.0%}, {remaining} left")
            self._log_time = now
