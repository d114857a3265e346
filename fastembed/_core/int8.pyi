import numpy as np
from numpy.typing import NDArray

def quantize(
    rows: NDArray[np.float32], out: NDArray[np.uint8], ranges: NDArray[np.float32]
) -> None: ...
def restore(
    products: NDArray[np.float32],
    ranges: NDArray[np.float32],
    sums: NDArray[np.float32],
    bias: NDArray[np.float32],
    gelu: bool,
) -> None: ...
