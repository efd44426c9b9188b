"""Progress events, the only output of the library."""

import threading
from collections.abc import Callable
from concurrent.futures import CancelledError
from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Progress:
    """An event passed to a `progress` callback.

    Attributes:
        stage: The title of the stage.
        done: The amount of work completed.
        total: The total amount of work, or None if it is unknown.
        epoch: The number of the epoch that just ended, from 1; else None.
        loss: That epoch's mean loss.
        finished: The stage has ended.
        reused: The stage ended without work, from an earlier run's results.
    """

    stage: str
    done: float = 0
    total: float | None = None
    epoch: int | None = None
    loss: float | None = None
    finished: bool = False
    reused: bool = False


ProgressCallback = Callable[[Progress], None]


class ProgressReporter:
    """One stage's progress. Any thread may report; the callback is never called concurrently."""

    def __init__(self, stage: str = "", callback: ProgressCallback | None = None) -> None:
        self._state = Progress(stage)
        self._callback = callback or (lambda _: None)
        self._lock = threading.Lock()
        self._is_cancelled = False

    def start_stage(self, total: float | None) -> None:
        """Reset the progress to 0 out of `total`."""
        self._state = replace(self._state, done=0, total=total)
        self.report_progress(0)

    def report_progress(self, amount: float = 1) -> None:
        """Add `amount` of completed work. Raise CancelledError if the stage was cancelled."""
        if self._is_cancelled:
            raise CancelledError
        with self._lock:
            self._state = replace(self._state, done=self._state.done + amount)
            self._callback(self._state)

    def end_epoch(self, epoch: int, loss: float) -> None:
        self._callback(replace(self._state, epoch=epoch, loss=loss))

    def finish_stage(self, reused: bool) -> None:
        total = self._state.total or self._state.done or 1
        self._callback(replace(self._state, done=total, total=total, finished=True, reused=reused))

    def cancel_stage(self) -> None:
        """Stop the stage's other threads at their next `report_progress`."""
        self._is_cancelled = True
