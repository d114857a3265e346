import numpy as np
from numpy.typing import NDArray

def respace(buffer: NDArray[np.float32], rows: int, size: int, old: int, new: int) -> None: ...
