"""Grouping windows by length, and running the groups side by side."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

import torch

from fastembed.models.bert.windows import Window

B = TypeVar("B")
T = TypeVar("T")
Batch = list[Window]

MOST_STREAMS = 16  # more would queue for the GIL, so further threads share each batch instead
_setting_threads = threading.Lock()


def bucket(windows: list[Window], budget: int, most_padding: int) -> list[Batch]:
    """Batches of at most `budget` tokens, or of one window, the longest windows first.

    Ties go by the tokens, so that the order of the texts changes no batch.
    """
    batches: list[Batch] = []
    width = padding = 0
    for window in sorted(windows, key=lambda w: (len(w.ids), w.ids), reverse=True):
        padding += width - len(window.ids)
        if not batches or padding > most_padding or width * (len(batches[-1]) + 1) > budget:
            batches.append([])
            width, padding = len(window.ids), 0
        batches[-1].append(window)
    return batches


@contextmanager
def results(work: Callable[[B], T], batches: list[B], workers: int) -> Iterator[Iterator[T]]:
    """Each batch's result in turn, from new threads.

    A thread that has a batch to itself keeps it in its own cache, and waits for no other. The
    caller stays free for Ctrl-C, and no OpenMP pool is left for a forked child to hang on.
    """
    team = -(-workers // min(len(batches), MOST_STREAMS))
    pool = ThreadPoolExecutor(workers // team, initializer=_use_threads, initargs=(team,))
    try:
        yield pool.map(work, batches)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def _use_threads(count: int) -> None:
    """For this thread alone. torch also makes it the default of new threads, which is undone."""
    with _setting_threads:
        if (default := torch.get_num_threads()) != count:
            torch.set_num_threads(count)
            undo = threading.Thread(target=torch.set_num_threads, args=(default,))
            undo.start()
            undo.join()
