"""Grouping windows by length, and running the groups side by side."""

import os
import threading
from collections.abc import Callable, Generator
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import TypeVar

import numpy as np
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


def results(work: Callable[[B], T], batches: list[B], workers: int) -> Generator[T, None, None]:
    """Each batch's result in turn. An error or Ctrl-C cancels the batches that have not begun.

    A thread that has a batch to itself keeps it in its own cache, and waits for no other.
    """
    team = -(-workers // min(len(batches), MOST_STREAMS))
    pool = _pool(workers // team, team, os.getpid())
    futures = [pool.submit(work, batch) for batch in batches]
    try:
        for future in futures:
            yield future.result()
    finally:
        for future in futures:
            future.cancel()


@cache
def _pool(streams: int, team: int, process: int) -> ThreadPoolExecutor:
    """Kept, since oneDNN caches its kernels by thread. A forked child starts its own."""
    # Once so large a block has been freed, glibc keeps freed tensors for reuse. Otherwise it gives
    # them back to the system after each layer, and a tenth of the time goes to page faults.
    np.empty(31 << 20, np.uint8)
    return ThreadPoolExecutor(streams, "fastembed-bert", _use_threads, (team,))


def _use_threads(count: int) -> None:
    """For this thread alone. torch also makes it the default of new threads, which is undone."""
    with _setting_threads:
        if (default := torch.get_num_threads()) != count:
            torch.set_num_threads(count)
            undo = threading.Thread(target=torch.set_num_threads, args=(default,))
            undo.start()
            undo.join()
