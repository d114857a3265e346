import numpy as np
from numpy.typing import NDArray

from fastembed._core.keys import KeyTable

def read_entries(block: bytes, most: int) -> tuple[bytearray, NDArray[np.int64], int]: ...
def write_entries(keys: KeyTable, counts: NDArray[np.int64]) -> bytearray: ...
