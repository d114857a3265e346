"""ARPA files, against a plain reader that backs off, and a round trip."""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import fastembed as fe
from fuzz.common import lines_of, read_or_refused

Grams = dict[tuple[str, ...], tuple[float, float]]

SAMPLE = """made by hand
\\data\\
ngram 1=5
ngram 2=3
ngram 3=1

\\1-grams:
-1.5\t<unk>
-99\t<s>\t-0.25
-0.7 </s>
-5e-1\ta\t-.125
-inf\t한\t0

\\2-grams:
-0.3\ta 한\t-1
-0.2\t<s> a\t0.5
-0.1\ta </s>

\\3-grams:
-0.01\t<s> a 한

\\end\\
"""
UNIGRAMS = "\\data\\\nngram 1=3\n\\1-grams:\n-1 <s>\n-1 </s>\n-2 <UNK>\n\\end\\"


def seeds() -> Iterator[bytes]:
    return map(str.encode, [SAMPLE, "\ufeff" + SAMPLE.replace("\n", "\r\n"), UNIGRAMS])


def read(text: str) -> Grams:
    grams: Grams = {}
    lines, n = lines_of(text), 0
    start = next(i for i, line in enumerate(lines) if re.fullmatch(r"\\data\\\s*", line, re.ASCII))
    for line in lines[start + 1 :]:
        if line.startswith("\\end"):
            break
        if line.startswith("\\"):
            n += 1
        elif n and (fields := re.findall(r"[^ \t]+", line)):
            numbers = [-99.0 if x == "-inf" else float(x) for x in (fields[0], *fields[n + 1 :])]
            grams[tuple(fields[1 : n + 1])] = numbers[0], sum(numbers[1:])
    return grams


def terms(grams: Grams, gram: tuple[str, ...]) -> list[float]:
    if gram in grams:
        return [grams[gram][0]]
    return [grams.get(gram[:-1], (0, 0))[1], *terms(grams, gram[1:])]


def check(data: bytes, folder: Path) -> None:
    model = read_or_refused(fe.NgramModel.load_arpa, folder / "model.arpa", data)
    if model is None:
        return
    grams, markers = read(data.decode()), model.keys[:3]
    assert set(model.keys) == {gram[0] for gram in grams} | {markers[0]}
    sentences = [[word for word in gram if word not in markers] * 2 for gram in grams]
    scores = model.score_batch(sentences, per_token=True)
    for sentence, found in zip(sentences, scores, strict=True):
        tokens = ("<s>", *sentence, "</s>")
        for end, value in enumerate(found, 2):
            parts = terms(grams, tokens[max(0, end - model.order) : end])
            assert abs(value - sum(parts)) <= 1e-6 * sum(map(abs, parts)) + 1e-30
    model.predict(sentences[-1], topn=None)
    model.generate(max_length=3, seed=0)
    model.save_arpa(folder / "again.arpa")
    again = fe.NgramModel.load_arpa(folder / "again.arpa")
    np.testing.assert_equal(again.score_batch(sentences, per_token=True), scores)
