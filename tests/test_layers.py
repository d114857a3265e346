import re
from pathlib import Path

import fastembed

LAYERS = "_core runtime storage text counts vectors training models distributed cli".split()  # noqa: SIM905
PACKAGE = Path(fastembed.__file__).parent


def test_a_folder_imports_only_from_those_above_it():
    imports = {
        (path.relative_to(PACKAGE), target)
        for path in PACKAGE.glob("*/**/*.p[xy]*")
        if path.suffix != ".pyc"
        for target in re.findall(r"(?:from|import) fastembed\.(\w+)", path.read_text("utf-8"))
        if target in LAYERS
    }
    assert imports
    upward = [(path, to) for path, to in imports if LAYERS.index(to) > LAYERS.index(path.parts[0])]
    assert upward == []


def test_import_and_a_query_load_nothing_heavy(python):
    script = """
import sys, fastembed as fe
assert "numpy" not in sys.modules
fe.KeyedVectors.from_arrays(["a", "b"], [[1, 0], [1, 1]]).most_similar("a")
print(sorted({"scipy", "sklearn", "torch", "smart_open", "tqdm", "pandas"} & set(sys.modules)))
"""
    assert python(script) == "[]"


def test_every_public_name_exists():
    assert all(getattr(fastembed, name) for name in fastembed.__all__)
