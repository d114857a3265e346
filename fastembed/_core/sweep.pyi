from collections.abc import Callable

from fastembed._core.job import Job

class Sweep(Job):
    def sweep(self, first: Callable[[], object] | None = None) -> None: ...
