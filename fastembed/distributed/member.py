"""A worker's part in a job: what it holds between steps, and its messages to the other workers."""

import asyncio
import threading
import traceback
import weakref
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from typing import Any

import numpy as np
from distributed import Worker, get_worker
from distributed.protocol import pickle, to_serialize

import fastembed
from fastembed.runtime.progress import Report
from fastembed.runtime.resources import memory_limit

PATIENCE = 0.2  # seconds between looks for an error, a loss or Ctrl-C
_MEMBERS: dict[str, "Member"] = {}


class Lost(ConnectionError):
    """A worker has died, or cannot be reached."""


@dataclass
class Parcel:
    """Dask pickles it whole, and sends the arrays in it without copying them."""

    contents: Any

    def opened(self) -> Any:
        return _aligned(self.contents)


def _aligned(item: Any) -> Any:
    """Arrays arrive at any address, and kernels need them at a multiple of their item size."""
    if type(item) in (list, tuple):
        return type(item)(map(_aligned, item))
    return item.copy() if isinstance(item, np.ndarray) and not item.flags.aligned else item


class Member:
    """The first argument of every step.

    Every member makes the same calls to `swap` and `pass_on`, in the same order. Workers may share
    a process, so neither side writes to an array once it is sent.
    """

    def __init__(self, worker: Worker, threads: int | None, max_memory: int | None) -> None:
        self._worker, self.threads = worker, threads or worker.state.nthreads
        self._loop = worker.loop.asyncio_loop
        allowed = worker.memory_manager.memory_limit
        self.memory = memory_limit(max_memory or (allowed // 3 if allowed else None))
        self.held: dict[str, Any] = {}
        self.rank, self.peers = 0, list[tuple[str, str]]()
        self.done, self.sent, self.dismissed = 0.0, 0, False
        self.failure: Lost | None = None
        self._turn, self._inbox = 0, dict[tuple[int, int], Parcel]()
        self._arrival = threading.Condition()

    @property
    def size(self) -> int:
        return len(self.peers)

    def report(self, fraction: float) -> None:
        """Note how far the step has come, and end it if nobody waits for it any more."""
        self.done = fraction
        if self.dismissed:
            raise Lost("the job was given up")

    def part(self, number: int, parts: int) -> Report:
        """What one of so many equal parts of a step reports to."""
        return lambda fraction: self.report((number + fraction) / parts)

    def swap(self, messages: Sequence[Any]) -> list[Any]:
        """Send messages[k] to member k, and return what each member sent to this one."""
        return self._exchange(dict(enumerate(messages)), range(self.size))

    def pass_on(self, message: Any) -> Any:
        """Send to the member before this one, and return what the one after it sent."""
        before, after = (self.rank - 1) % self.size, (self.rank + 1) % self.size
        return self._exchange({before: message}, [after])[0]

    def _exchange(self, messages: dict[int, Any], senders: Sequence[int]) -> list[Any]:
        self._turn += 1
        # Each member begins with its neighbour, so that all do not send to one at once.
        for rank in sorted(messages, key=lambda rank: (rank - self.rank) % self.size):
            if rank == self.rank:
                self.receive(self._turn, rank, Parcel(messages[rank]))
            else:
                self.sent += _bytes_in(messages[rank])
                work = self._send(*self.peers[rank], self._turn, Parcel(messages[rank]))
                asyncio.run_coroutine_threadsafe(work, self._loop)
        slots = [(self._turn, sender) for sender in senders]
        with self._arrival:
            while not self._arrival.wait_for(lambda: self._inbox.keys() >= {*slots}, PATIENCE):
                self.report(self.done)
            parcels = list(map(self._inbox.pop, slots))
        return [parcel.opened() for parcel in parcels]

    async def _send(self, address: str, key: str, turn: int, parcel: Parcel) -> None:
        try:
            await self._worker.rpc(address).fastembed_deliver(
                key=key, turn=turn, sender=self.rank, parcel=to_serialize(parcel)
            )
        except Exception as error:
            self.failure = Lost(f"{self._worker.address} cannot send to {address}: {error!r}")

    def receive(self, turn: int, sender: int, parcel: Parcel) -> None:
        with self._arrival:
            self._inbox[turn, sender] = parcel
            self._arrival.notify()


def _bytes_in(item: Any) -> int:
    return sum(map(_bytes_in, item)) if type(item) in (list, tuple) else getattr(item, "nbytes", 0)


def _deliver(key: str, turn: int, sender: int, parcel: Parcel) -> None:
    if member := _MEMBERS.get(key):
        member.receive(turn, sender, parcel)


def _dismiss(key: str) -> None:
    _MEMBERS.pop(key).dismissed = True


class Agent:
    """The Dask actor through which the client gives steps to a `Member`.

    Dask drops it when the client ends the job or is killed. That stops the step and frees the
    member's memory, so a running step must hold no reference to it.
    """

    def __init__(self, key: str, version: str, threads: int | None, max_memory: int | None) -> None:
        worker = get_worker()
        if version != fastembed.__version__:
            raise ImportError(
                f"worker {worker.address} has fastembed {fastembed.__version__}, and the client "
                f"has {version}: install the same version on every machine"
            )
        self._address = worker.address
        self._member = _MEMBERS[key] = Member(worker, threads, max_memory)
        worker.handlers["fastembed_deliver"] = _deliver
        weakref.finalize(self, _dismiss, key)

    async def begin(self, call: Parcel) -> Parcel:
        """Start a step. It has a thread of its own, so jobs cannot wait for each other."""
        outcome: Future[tuple[str, Any]] = Future()
        self._outcome, self._member.done = asyncio.wrap_future(outcome), 0.0
        arguments = outcome, self._address, self._member, *call.opened()
        threading.Thread(target=_perform, args=arguments, name="fastembed", daemon=True).start()
        return await self.news()

    async def news(self) -> Parcel:
        """("done", the result), ("failed", the error), or ("busy", the fraction done)."""
        await asyncio.wait([self._outcome], timeout=PATIENCE)
        if self._member.failure is not None:
            return Parcel(("failed", self._member.failure))
        if not self._outcome.done():
            return Parcel(("busy", self._member.done))
        return Parcel(vars(self).pop("_outcome").result())


def _perform(
    outcome: Future[tuple[str, Any]],
    address: str,
    member: Member,
    step: Callable[..., Any],
    *arguments: Any,
) -> None:
    try:
        outcome.set_result(("done", step(member, *arguments)))
    except BaseException as error:  # even a tokenizer's sys.exit() must reach the client
        outcome.set_result(("failed", _portable(error, address)))


def _portable(error: BaseException, address: str) -> Exception:
    """A copy that can be sent, and holds on to none of the worker's arrays."""
    try:
        copy = pickle.loads(pickle.dumps(error))
    except Exception:
        copy = None
    sent = copy if isinstance(copy, Exception) else RuntimeError(repr(error))
    sent.add_note(f"On worker {address}:\n{''.join(traceback.format_tb(error.__traceback__))}")
    sent.__cause__ = sent.__context__ = None
    return sent.with_traceback(None)
