from collections.abc import Callable
from typing import TypeVar, overload

_T = TypeVar("_T")

set_apart: bool

class Job:
    @property
    def chunks(self) -> int: ...
    @property
    def threads(self) -> int: ...
    @overload
    def run(self, progress: Callable[[float], object] | None = None) -> None: ...
    @overload
    def run(
        self, progress: Callable[[float], object] | None = None, *, meanwhile: Callable[[], _T]
    ) -> _T: ...
