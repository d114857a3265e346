"""Pictures of words and of the loss, drawn by Matplotlib."""

import io
import logging
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any

import numpy as np

from fastembed.runtime.checks import one_of
from fastembed.runtime.extras import needs_extra
from fastembed.storage.atomic import check_output, open_output
from fastembed.storage.paths import Path, name_of, suffixes
from fastembed.text.vocabulary import Key
from fastembed.vectors.contents import Contents
from fastembed.vectors.page import write_page
from fastembed.vectors.projection import Scene, project

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

logger = logging.getLogger(__name__)

IMAGES, PAGES = (".png", ".svg", ".pdf", ".jpg", ".jpeg"), (".html", ".htm")
IMAGE_WORDS, PAGE_WORDS = 150, 2000
BLUE, ORANGE = "#2563a8", "#c2500f"
SIDES = np.array([(1, 0), (-1, 0), (0, 1), (0, -1), (1, 1), (-1, 1), (1, -1), (-1, -1)])
GAP = 3  # typographic points between a dot and its label


def plot_words(
    contents: Contents,
    words: Iterable[Key] | int | None,
    path: Path | None,
    arrows: Iterable[Sequence[Key]],
    method: str,
    seed: int,
    ax: "Axes | None",
) -> "Figure | None":
    is_page, pairs = _ending(path, IMAGES + (PAGES if ax is None else ())) in PAGES, list(arrows)
    if words is None:
        words = 0 if pairs else PAGE_WORDS if is_page else IMAGE_WORDS
    scene = project(contents, words, pairs, method, seed)
    if is_page and path is not None:
        write_page(scene, path)
        return None
    with _axes(path, ax, (12, 9) if len(scene.labels) > 40 else (8, 6)) as (figure, axes):
        _draw(scene, axes)
    return figure


def plot_loss(
    history: Sequence[float], path: Path | None = None, ax: "Axes | None" = None
) -> "Figure":
    """Draw the mean loss of each epoch.

    Args:
        history: a trained model's `history`.
        path: an image to write, such as a .png.
        ax: Matplotlib axes to draw on.
    """
    _ending(path, IMAGES)
    if not len(history):
        raise ValueError("there is no loss to draw: the model has not been trained")
    with _axes(path, ax, (7, 4.5)) as (figure, axes):
        axes.plot(range(1, len(history) + 1), history, "o-", color=BLUE, markersize=4)
        axes.set(xlabel="epoch", ylabel="mean loss")
        axes.locator_params("x", integer=True, min_n_ticks=1)
        axes.grid(alpha=0.25)
    return figure


def _ending(path: Path | None, choices: tuple[str, ...]) -> str:
    if path is None:
        return ""
    check_output(path)
    return one_of("the ending of the file's name", suffixes(name_of(path))[0], choices)


@contextmanager
def _axes(
    path: Path | None, ax: "Axes | None", size: tuple[float, float]
) -> Iterator[tuple["Figure", "Axes"]]:
    """A figure that only goes to a file stays out of pyplot, which would keep it for ever."""
    with needs_extra("plot", "drawing"):
        from matplotlib.figure import Figure
    if ax is None and path is None:
        from matplotlib import pyplot

        ax = pyplot.figure(figsize=size).subplots()
    axes = Figure(size).subplots() if ax is None else ax
    figure: Any = axes.figure.figure
    yield figure, axes
    if path is not None:
        image, ending = io.BytesIO(), suffixes(name_of(path))[0]
        figure.savefig(image, format=ending[1:], dpi=150, bbox_inches="tight")
        with open_output(path) as stream:
            stream.write(image.getvalue())


def _draw(scene: Scene, axes: "Axes") -> None:
    axes.scatter(scene.points[:, 0], scene.points[:, 1], s=9, color=BLUE, linewidths=0)
    axes.set(xticks=[], yticks=[], title=scene.caption)
    axes.margins(0.08 if len(scene.labels) > 40 else 0.15)
    axes.autoscale_view()
    for start, end in scene.arrows:
        style = {"arrowstyle": "->", "color": ORANGE, "linewidth": 1.2}
        axes.annotate("", scene.points[end], scene.points[start], arrowprops=style)
    font: dict[str, Any] = {"family": _fonts_for("".join(scene.labels)), "parse_math": False}
    font |= {"size": 8 if len(scene.labels) > 40 else 11, "usetex": False}
    per_point = axes.figure.dpi / 72
    dots = axes.transData.transform(scene.points) / per_point
    taken = np.hstack([dots - 1, dots + 1])
    for label, point, dot in zip(scene.labels, scene.points, dots, strict=True):
        text = axes.annotate(
            label, point, (0, 0), textcoords="offset points", ha="center", va="center", **font
        )
        half = np.asarray(text.get_window_extent().size) / per_point / 2
        shifts = SIDES * (half + GAP / np.abs(SIDES).sum(axis=1, keepdims=True))
        boxes = np.hstack([dot + shifts - half, dot + shifts + half])
        low = np.maximum(boxes[:, None, :2], taken[:, :2])
        overlaps = (np.minimum(boxes[:, None, 2:], taken[:, 2:]) - low).clip(0).prod(axis=2)
        best = overlaps.sum(axis=1).argmin()
        text.set_position(shifts[best])
        taken = np.vstack([taken, boxes[best]])


def _fonts_for(text: str) -> list[str]:
    """Matplotlib's usual font, then installed ones for the characters that it lacks."""
    from matplotlib import font_manager, ft2font

    families, missing = list[str](), set(map(ord, text))
    for path in _font_files():
        with suppress(OSError, RuntimeError):  # such as a font of bitmaps
            font = ft2font.FT2Font(path)
            covered = {code for code in missing if font.get_char_index(code)}
            if covered or not families:
                font_manager.fontManager.addfont(path)  # its list is older than a new font
                families.append(font.family_name)
                missing -= covered
        if not missing:
            return families
    logger.warning(
        "no installed font has %r: install one, such as Noto Sans CJK, or write an .html page",
        "".join(map(chr, sorted(missing)[:10])),
    )
    return families


def _font_files() -> Iterator[str]:
    from matplotlib import font_manager

    yield font_manager.findfont(font_manager.FontProperties())
    yield from sorted(font_manager.findSystemFonts(), key=_plain_first)


def _plain_first(path: str) -> tuple[bool, int, str]:
    """Sans-serif, and of those the shortest name: bold and italic faces add to theirs."""
    return not any(mark in path.lower() for mark in ("sans", "gothic")), len(path), path
