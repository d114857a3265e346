import numpy as np
from numpy.typing import NDArray

WIDEST: int

def softmax(scores: NDArray[np.uint16], lengths: NDArray[np.int64], scale: float) -> None: ...
