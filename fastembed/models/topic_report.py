"""Topics as one HTML page, with no script and nothing to fetch."""

from collections.abc import Iterable, Sequence
from html import escape
from typing import Any, NamedTuple

import numpy as np

from fastembed.models.topic_model import largest
from fastembed.storage.atomic import open_output
from fastembed.storage.paths import Path
from fastembed.text.corpus import Corpus
from fastembed.text.vocabulary import Key

EXCERPT = 200  # characters

HEAD = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Topics</title>
<style>
:root { color-scheme: light dark; --faint: #8883; --bar: #3b82f655; }
body { font: 15px/1.45 system-ui, sans-serif; max-width: 70rem; margin: 0 auto; padding: 1rem;
  overflow-wrap: anywhere; }
h1 { margin: .5rem 0 0; }
h2 { grid-column: 1 / -1; font-size: 1.15rem; margin: 0; }
small { font-size: .85rem; font-weight: normal; opacity: .75; }
ol { list-style: none; margin: 0; padding: 0; }
nav ol { columns: 21rem; margin: 1rem 0 1.5rem; }
nav a, .words li { display: flex; justify-content: space-between; gap: .75rem; margin-bottom: 2px;
  padding: 1px .4rem; break-inside: avoid; color: inherit; text-decoration: none;
  background: linear-gradient(var(--bar) 0 0) 0 / var(--size) no-repeat; }
nav a:hover { text-decoration: underline; }
nav small, .words small { white-space: nowrap; }
section { display: grid; grid-template-columns: 17rem 1fr; gap: .6rem 2rem; padding: 1rem 0;
  border-top: 1px solid var(--faint); }
.documents p { margin: 0 0 .5rem; }
@media (max-width: 40rem) { section { grid-template-columns: 1fr; } }
</style>
"""


class Quote(NamedTuple):
    title: str
    share: float
    excerpt: str


class TopicCard(NamedTuple):
    share: float
    coherence: float | None
    words: list[tuple[Key, float]]
    documents: list[Quote]


def _excerpt(texts: Corpus | list[Any] | None, row: int) -> str:
    text = "" if texts is None else texts[row]
    if not isinstance(text, str):
        text = " ".join(map(str, text[:EXCERPT]))
    return text if len(text) <= EXCERPT else text[:EXCERPT].rstrip() + "…"


def best_documents(
    mixtures: np.ndarray,
    counts: Any,
    texts: Corpus | list[Any] | None,
    titles: Iterable[object] | None,
    most: int,
) -> list[list[Quote]]:
    """For each topic, the documents with the largest share of it. Empty ones are never chosen."""
    names = None if titles is None else list(titles)
    if names is not None and len(names) != len(mixtures):
        raise ValueError(f"{len(names):,} titles for {len(mixtures):,} documents")
    rows = np.flatnonzero(counts.sum(axis=1))

    def quotes(shares: np.ndarray) -> Iterable[Quote]:
        for row in rows[largest(shares[rows], most)].tolist():
            title = f"document {row}" if names is None else str(names[row])
            yield Quote(title, float(shares[row]), _excerpt(texts, row))

    return [list(quotes(shares)) for shares in mixtures.T]


def _text(value: object) -> str:
    """Users' text, which can neither add markup nor turn the text around it."""
    return f"<bdi>{escape(str(value))}</bdi>"


def _bar(value: float, most: float) -> str:
    return f'style="--size: {value / most:.1%}"'


def _link(number: int, card: TopicCard, most: float) -> str:
    words = ", ".join(_text(word) for word, _ in card.words[:3])
    return (
        f'<li><a href="#topic-{number}" {_bar(card.share, most)}>'
        f"<span><b>{number}</b> {words}</span><small>{card.share:.1%}</small></a></li>\n"
    )


def _section(number: int, card: TopicCard) -> str:
    coherence = "" if card.coherence is None else f" · coherence (NPMI) {card.coherence:.2f}"
    words = "".join(
        f"<li {_bar(weight, card.words[0][1])}>{_text(word)}<small>{weight:.2%}</small></li>\n"
        for word, weight in card.words
    )
    documents = "".join(
        f"<li><b>{_text(title)}</b> <small>{share:.0%} of it</small><p>{_text(excerpt)}</p></li>\n"
        for title, share, excerpt in card.documents
    )
    return (
        f'<section id="topic-{number}">\n'
        f"<h2>Topic {number} <small>{card.share:.1%} of tokens{coherence}</small></h2>\n"
        f'<ol class="words">\n{words}</ol>\n<ol class="documents">\n{documents}</ol>\n</section>\n'
    )


def write_report(path: Path, cards: Sequence[TopicCard], words: int) -> None:
    most = max(card.share for card in cards)
    links = "".join(_link(number, card, most) for number, card in enumerate(cards))
    sections = "".join(_section(number, card) for number, card in enumerate(cards))
    page = (
        f"{HEAD}<h1>Topics</h1>\n<small>{len(cards):,} topics over {words:,} words, "
        f"by their share of the tokens</small>\n<nav><ol>\n{links}</ol></nav>\n"
        f"<main>\n{sections}</main>\n</html>\n"
    )
    with open_output(path) as output:
        output.write(page.encode("utf-8", "backslashreplace"))
