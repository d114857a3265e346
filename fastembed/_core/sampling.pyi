import numpy as np
from numpy.typing import NDArray

def alias_table(weights: NDArray[np.float64]) -> NDArray[np.uint32]: ...
def huffman_tree(
    counts: NDArray[np.int64], like_fasttext: bool = False
) -> tuple[NDArray[np.uint32], NDArray[np.uint32], NDArray[np.uint8], NDArray[np.uint8]]: ...
