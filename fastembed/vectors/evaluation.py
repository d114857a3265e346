"""Scoring vectors on word analogies and on human judgements of similarity."""

import csv
import logging
import math
from collections.abc import Iterable, Iterator
from itertools import chain, compress, count
from typing import Any
from unicodedata import is_normalized, normalize

import numpy as np

from fastembed.runtime.checks import optional_whole
from fastembed.text.decoding import File, file_name, numbered_lines
from fastembed.vectors.arrays import unit
from fastembed.vectors.contents import Contents
from fastembed.vectors.nearest import nearest
from fastembed.vectors.queries import cosines

logger = logging.getLogger(__name__)

Question = tuple[str, ...]
Section = dict[str, Any]

CANDIDATES = 8  # enough to look past the question's own words, in their several cases


class Words:
    """The most frequent keys, spelled as a test set is matched against them."""

    def __init__(self, contents: Contents, limit: int | None, case_insensitive: bool) -> None:
        self._case = str.upper if case_insensitive else str
        limit = optional_whole("restrict_vocab", limit, 1)
        self.vectors = contents.borrow()[:limit]
        self.spellings = list(map(self._case, map(str, contents.index.first(limit))))
        if not is_normalized("NFC", " ".join(self.spellings)):
            self.spellings = list(map(self.spell, self.spellings))
        self.rows: dict[str, int] = {}

    def spell(self, text: str) -> str:
        """Composed and decomposed letters look alike, and so must match."""
        return normalize("NFC", self._case(text))

    def look_up(self, words: Iterable[str]) -> None:
        """Put in `rows` the first row of each of these that has one."""
        for row in compress(count(), map(set(words).__contains__, self.spellings)):
            self.rows.setdefault(self.spellings[row], row)

    def vectors_of(self, words: list[str]) -> np.ndarray:
        return self.vectors[[self.rows[word] for word in words]]


def _content(file: File, encoding: str) -> Iterator[tuple[int, str]]:
    lines = numbered_lines(file, encoding)
    return ((number, line) for number, line in lines if not line.startswith("#"))


def holds_analogies(file: File) -> bool:
    return next(_content(file, "utf-8"), (0, ""))[1].lstrip().startswith(":")


def _read_analogies(file: File, encoding: str, words: Words) -> list[tuple[str, list[Question]]]:
    sections: list[tuple[str, list[Question]]] = []
    for number, line in numbered_lines(file, encoding):
        question = tuple(words.spell(line).split())
        if question[0] == ":" or (question[0].startswith(":") and len(question) != 4):
            sections.append((line.strip().lstrip(": \t"), []))
        elif sections and len(question) == 4:
            sections[-1][1].append(question)
        elif not line.startswith("#"):
            expected = f"4 words, not {len(question)}" if sections else "a heading, ': name'"
            raise ValueError(f"{file_name(file)}, line {number}: expected {expected}")
    if not any(questions for _, questions in sections):
        raise ValueError(f"{file_name(file)} holds no analogies")
    return sections


def _answers(questions: list[Question], words: Words) -> Iterator[str | None]:
    a, b, c = (unit(words.vectors_of([question[i] for question in questions])) for i in range(3))
    candidates, _ = nearest(b - a + c, words.vectors, CANDIDATES)
    for question, rows in zip(questions, candidates.tolist(), strict=True):
        spellings = map(words.spellings.__getitem__, rows)
        yield next((word for word in spellings if word not in question[:3]), None)


def evaluate_analogies(
    words: Words, file: File, encoding: str, count_unknown: bool
) -> tuple[float, list[Section]]:
    sections = _read_analogies(file, encoding, words)
    words.look_up(chain.from_iterable(q for _, questions in sections for q in questions))
    known = [q for _, questions in sections for q in questions if all(w in words.rows for w in q)]
    answers = dict(zip(known, _answers(known, words), strict=True))
    results: list[Section] = []
    for name, questions in sections:
        results.append({"section": name, "correct": [], "incorrect": []})
        for question in questions:
            if count_unknown or question in answers:
                verdict = "correct" if answers.get(question) == question[3] else "incorrect"
                results[-1][verdict].append(question)
    correct, incorrect = (
        list(chain.from_iterable(result[verdict] for result in results))
        for verdict in ("correct", "incorrect")
    )
    results.append({"section": "Total accuracy", "correct": correct, "incorrect": incorrect})
    for result in results:
        log_accuracy(result)
    return len(correct) / max(1, len(correct) + len(incorrect)), results


def log_accuracy(section: Section) -> None:
    """Log the share of right answers in a section that `evaluate_word_analogies` returned."""
    right = len(section["correct"])
    if asked := right + len(section["incorrect"]):
        logger.info(
            "%s: %d of %d right (%.1f%%)", section["section"], right, asked, 100 * right / asked
        )


def log_pairs(pearson: Any, spearman: Any, oov: float, pairs: File) -> None:
    """Log what `evaluate_word_pairs` returned for a file."""
    scores = file_name(pairs), pearson[0], spearman[0], oov
    logger.info("%s: Pearson %.4f, Spearman %.4f, %.1f%% of the pairs unknown", *scores)


def _read_pairs(
    file: File, encoding: str, delimiter: str | None
) -> Iterator[tuple[str, str, float]]:
    is_first = True
    for number, line in _content(file, encoding):
        fields = _fields(line, delimiter)
        if not fields:
            continue
        try:
            a, b, text = fields
            score = float(text)
            if not (a and b and math.isfinite(score)):
                raise ValueError
            yield a, b, score
        except ValueError:
            if not (is_first and len(fields) == 3 and _is_heading(fields[2])):
                raise ValueError(
                    f"{file_name(file)}, line {number}: expected two words and a number, "
                    f"separated by delimiter={delimiter!r}, not {line!r:.80}"
                ) from None
        is_first = False


def _is_heading(text: str) -> bool:
    """A column's name, and not a damaged score such as "ca. 7", "#REF!" or "NaN"."""
    is_name = text[0].isalpha() and not text[-1].isdigit()
    return is_name and text.lower() not in ("nan", "inf", "n/a", "na", "null")


def _fields(line: str, delimiter: str | None) -> list[str]:
    quoted = delimiter is not None and len(delimiter) == 1 and '"' in line and len(line) < 10_000
    cells = next(csv.reader([line], delimiter=str(delimiter))) if quoted else line.split(delimiter)
    fields = [cell.strip() for cell in cells]
    while fields and not fields[-1]:
        fields.pop()
    return fields


def evaluate_pairs(
    words: Words, file: File, encoding: str, delimiter: str | None, count_unknown: bool
) -> tuple[Any, Any, float]:
    from scipy import stats

    pairs = [
        (words.spell(a), words.spell(b), s) for a, b, s in _read_pairs(file, encoding, delimiter)
    ]
    words.look_up(word for a, b, _ in pairs for word in (a, b))
    known = np.array([a in words.rows and b in words.rows for a, b, _ in pairs], bool)
    found = [pair for pair, is_known in zip(pairs, known, strict=True) if is_known]
    human, ours = np.array([pair[2] for pair in pairs]), np.zeros(len(pairs))
    ours[known] = cosines(*(words.vectors_of([str(pair[i]) for pair in found]) for i in (0, 1)))
    if not count_unknown:
        human, ours = human[known], ours[known]
    if len(set(human)) < 2 or len(set(ours)) < 2:
        raise ValueError(
            f"{file_name(file)}: a correlation needs two pairs whose scores differ, and the "
            f"vectors know {len(found)} of its {len(pairs)} pairs"
        )
    scores = stats.pearsonr(human, ours), stats.spearmanr(human, ours), 100 * float(np.mean(~known))
    log_pairs(*scores, file)
    return scores
