import numpy as np
from numpy.typing import NDArray

from fastembed._core.job import Job

class Sketch(Job):
    def __init__(self) -> None: ...
    def fill(self, rows: NDArray[np.float32], workers: int) -> None: ...
    @property
    def ready(self) -> bool: ...
