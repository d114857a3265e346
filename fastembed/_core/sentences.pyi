import numpy as np
from numpy.typing import NDArray

class Cutter:
    pending: int
    def __init__(self, in_token: NDArray[np.uint8], most: int, keep_lines: bool) -> None: ...
    def cut(self, piece: bytes) -> bytes: ...
