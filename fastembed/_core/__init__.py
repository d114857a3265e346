"""Compiled loops over arrays. Callers validate; nothing here is public."""

import importlib
import os

# At a barrier libgomp spins for milliseconds, often on the core that the awaited thread needs.
# It reads this variable once, when it is loaded.
if not {"GOMP_SPINCOUNT", "OMP_WAIT_POLICY"} & os.environ.keys():
    os.environ["GOMP_SPINCOUNT"] = "5000"
    try:
        importlib.import_module("fastembed._core.job")
    finally:
        del os.environ["GOMP_SPINCOUNT"]
