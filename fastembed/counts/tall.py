"""Dense algebra on matrices of many rows and few columns.

Threads take blocks of rows, and BLAS runs on one thread inside each. So results do not depend on
the number of threads, Ctrl-C is seen between blocks, and no idle BLAS thread spins beside ours.
"""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Any, TypeVar

import numpy as np
from threadpoolctl import ThreadpoolController

T = TypeVar("T")

BLOCK = 2048  # rows
HOPELESS = 1e6  # a condition number whose square leaves a float64 Gram matrix too few digits


class _SerialBlas:
    """The limit is the whole process's, so the last of several callers lifts it."""

    def __init__(self) -> None:
        self._lock, self._users, self._limit = threading.Lock(), 0, ExitStack()

    def __enter__(self) -> None:
        with self._lock:
            if not self._users:
                self._limit.enter_context(_libraries().limit(limits=1, user_api="blas"))
            self._users += 1

    def __exit__(self, *error: object) -> None:
        with self._lock:
            self._users -= 1
            if not self._users:
                self._limit.close()


_libraries: Callable[[], Any] = cache(ThreadpoolController)
_serial_blas = _SerialBlas()


class Tall:
    def __init__(self, pool: ThreadPoolExecutor) -> None:
        self._pool = pool

    def _blocks(self, work: Callable[[slice], T], rows: int) -> Iterator[T]:
        blocks = [slice(start, start + BLOCK) for start in range(0, rows, BLOCK)]
        return self._pool.map(work, blocks) if len(blocks) > 1 else map(work, blocks)

    def normal(self, random: np.random.Generator, out: np.ndarray) -> np.ndarray:
        """Fills `out` with standard normal draws."""
        seed = int(random.integers(2**63))

        def fill(rows: slice) -> None:
            own = np.random.default_rng([seed, rows.start])
            out[rows] = own.standard_normal(out[rows].shape, np.float32)

        list(self._blocks(fill, len(out)))
        return out

    def turn_upright(self, a: np.ndarray) -> np.ndarray:
        """Negates the columns whose largest entry is negative, and returns each one's factor."""
        ends = np.vstack([*self._blocks(lambda rows: [a[rows].min(0), a[rows].max(0)], len(a))])
        signs = np.where(ends.max(axis=0) < -ends.min(axis=0), -1, 1).astype(a.dtype)
        list(self._blocks(lambda rows: np.multiply(a[rows], signs, out=a[rows]), len(a)))
        return signs

    def variances(self, a: np.ndarray) -> np.ndarray:
        """Of each column, in the type of a."""
        mean = sum(self._blocks(lambda rows: a[rows].sum(0, np.float64), len(a))) / len(a)

        def squares(rows: slice) -> np.ndarray:
            centred = a[rows] - mean
            return np.asarray(np.einsum("ij,ij->j", centred, centred))

        return np.asarray(sum(self._blocks(squares, len(a))) / len(a), a.dtype)

    def times(self, a: np.ndarray, b: np.ndarray, out: np.ndarray | None = None) -> np.ndarray:
        """a @ b, in the type of a. `out` may be `a`."""
        b = b.astype(a.dtype, copy=False)
        result = np.empty((len(a), b.shape[1]), a.dtype) if out is None else out
        list(self._blocks(lambda rows: np.matmul(a[rows], b, out=result[rows]), len(a)))
        return result

    def inner(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        """a.T @ b, in float64."""

        def part(rows: slice) -> np.ndarray:
            left = a[rows].astype(np.float64, copy=False)
            return np.asarray(left.T @ (left if b is a else b[rows]))

        return np.asarray(sum(self._blocks(part, len(a))))

    def orthonormalize(self, a: np.ndarray, slack: float = 10) -> np.ndarray:
        """The Q of a = QR, orthonormal to about slack² roundings. `a` is overwritten.

        Cholesky's QR is two matrix products. It is repeated if `a` was ill-conditioned, and gives
        way to Householder's if `a` has not full rank.
        """
        for _ in range(3):
            gram = self.inner(a, a)
            norms = np.sqrt(gram.diagonal())
            if norms.min() < np.sqrt(np.finfo(a.dtype).tiny):
                break
            gram /= np.outer(norms, norms)
            least, greatest = np.linalg.eigvalsh(gram)[[0, -1]]
            if least * HOPELESS**2 < greatest:
                break
            self.times(a, np.linalg.inv(np.linalg.cholesky(gram).T) / norms[:, None], out=a)
            if least * slack**2 > greatest:
                return a
        return np.ascontiguousarray(np.linalg.qr(a)[0])


@contextmanager
def tall_algebra(threads: int) -> Iterator[Tall]:
    pool = ThreadPoolExecutor(threads)
    with _serial_blas:
        try:
            yield Tall(pool)
        finally:
            pool.shutdown(cancel_futures=True)
