"""Train word vectors and show some neighbours: demo.py [CORPUS]

Without a file, the text is the docstrings of Python, NumPy and SciPy.
"""

import re
import sys
import sysconfig
import time
from collections.abc import Iterator
from pathlib import Path

import numpy
import scipy

import fastembed as fe

WORDS = ["matrix", "file", "error", "integer", "gaussian", "thread"]
ENOUGH_TOKENS = 10_000_000  # a small text gets more epochs


def docstrings() -> Iterator[str]:
    for folder in (sysconfig.get_path("stdlib"), *numpy.__path__, *scipy.__path__):
        for path in sorted(Path(folder).rglob("*.py")):
            if not {"site-packages", "test", "tests"} & set(path.relative_to(folder).parts):
                source = path.read_text(encoding="utf-8", errors="replace")
                for docstring in re.findall(r'"""(.*?)"""', source, re.DOTALL):
                    yield from (part for part in docstring.split("\n\n") if ">>>" not in part)


def main(path: str | None = None) -> None:
    corpus = fe.Corpus(path or docstrings(), tokenize="words")
    print(f"Read {corpus.n_tokens:,} words from {path or 'the docstrings on this machine'}.")

    started = time.perf_counter()
    epochs = min(50, max(5, ENOUGH_TOKENS // max(1, corpus.n_tokens)))
    model = fe.Word2Vec(corpus, sg=1, epochs=epochs, min_count=5 if epochs < 50 else 2)
    seconds = time.perf_counter() - started
    print(f"Trained {len(model.wv):,} vectors for {epochs} epochs in {seconds:.1f} s.\n")

    common = model.wv.index_to_key[:3000]
    words = WORDS if path is None else common[len(common) // 10 :: len(common) // 7 + 1]
    for word in words:
        neighbours = (str(key) for key, _ in model.wv.most_similar(word, topn=6))
        print(f"{word:>14}: {', '.join(neighbours)}")


if __name__ == "__main__":
    try:
        main(*sys.argv[1:2])
    except (OSError, ValueError) as error:
        sys.exit(f"demo: {error}")
