"""Reads and trains on more than 2^31 tokens in 1.5 GB of private memory, and checks the results.

    python -m benchmarks.billions

It needs about 10 GB in TMPDIR. One text is read many times over, so every count is known.
"""

import tempfile
import time
from pathlib import Path

import numpy as np

import fastembed as fe
from benchmarks import synthetic
from benchmarks.memory import PrivatePeak, limit_private

TOKENS = 50_000_000
COPIES = 2**31 // TOKENS + 1
LAST_LINE, LAST_LINES = ["OMEGA", "ZETA"] * 10, 1000  # words that occur only past 2^31


def main(folder: Path) -> None:
    text, end = synthetic.write(folder / "text.txt", TOKENS), folder / "end.txt"
    end.write_text((" ".join(LAST_LINE) + "\n") * LAST_LINES)
    once = fe.Corpus(text).counts
    limit_private(1.5e9)
    peak, started = PrivatePeak(), time.perf_counter()

    corpus = fe.Corpus([text] * COPIES + [end])
    assert corpus.n_tokens == COPIES * TOKENS + len(LAST_LINE) * LAST_LINES > 2**31
    assert np.array_equal(corpus.counts[:-2], COPIES * once)
    assert corpus[-1] == LAST_LINE
    print(f"{corpus} in {time.perf_counter() - started:.0f} s", flush=True)

    started = time.perf_counter()
    model = fe.Word2Vec(vector_size=16, window=2, negative=2, sample=1e-5, min_count=5 * COPIES)
    model.build_vocab(corpus)
    before = model.wv["OMEGA"].copy()
    _, seen = model.train(corpus, epochs=1)
    assert seen == corpus.n_tokens
    assert np.linalg.norm(model.wv["OMEGA"]) > 2 * np.linalg.norm(before)
    print(f"{model}, loss {model.history[0]:.3f}, in {time.perf_counter() - started:.0f} s")
    print(f"{peak.megabytes():.0f} MB of private memory")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        main(Path(name))
