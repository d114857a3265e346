"""A progress bar when a person is watching, and silence otherwise."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

Report = Callable[[float], None]
"""Told the fraction of a job that is done."""


class Progress:
    def __init__(self, bar: Any = None) -> None:
        self._bar = bar

    def reach(self, done: float) -> None:
        if self._bar is not None:
            self._bar.update(int(done) - self._bar.n)

    def part(self, start: float, size: float) -> Report:
        """What a job that covers `size` units from `start` reports to."""
        return lambda fraction: self.reach(start + fraction * size)

    def note(self, text: str) -> None:
        if self._bar is not None:
            self._bar.set_postfix_str(text, refresh=False)


def _is_watched() -> bool:
    return "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())


@contextmanager
def progress_bar(show: bool | None, title: str, total: int | None, unit: str) -> Iterator[Progress]:
    """With `show=None`, a bar appears only in a terminal or notebook, and not for short jobs."""
    if not (_is_watched() if show is None else show):
        yield Progress()
        return
    from tqdm import tqdm

    delay = 0.0 if show else 0.5
    # tqdm's monitor thread only hurries up stalled bars, and it would outlive this one.
    quiet = type("Bar", (tqdm,), {"monitor_interval": 0})
    with quiet(desc=title, total=total, unit=f" {unit}", unit_scale=True, delay=delay) as bar:
        yield Progress(bar)
