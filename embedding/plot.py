"""Pictures with Chinese labels: the font that draws them, and a map of words among their neighbours."""

import logging
import warnings
from collections.abc import Iterable, Sequence
from importlib.resources import files
from pathlib import Path

import numpy as np
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.transforms import Bbox

from embedding.vectors import WordVectors
from gaixie.errors import UserError
from gaixie.files import StrPath
from gaixie.storage import atomic_file

log = logging.getLogger(__name__)

MAX_POINTS = 500
_FORMATS = (".png", ".svg", ".pdf")
_FAMILY = "Noto Sans CJK"
# Offsets in points from a dot to its label's centre, in rings from near to far.
_PLACES = [(1.8 * r * np.sin(a), r * np.cos(a)) for r in (11, 20, 32, 46, 64) for a in np.arange(8) * np.pi / 4]


def chinese_font(labels: Iterable[str]) -> FontProperties:
    """A font for these labels: the Noto Sans CJK that the `plot` extra installs, so none is needed on the system."""
    path = str(files("noto_cjk_sans_otc") / "NotoSansCJK-Regular.ttc")
    glyphs = font_manager.get_font(path).get_charmap()
    if missing := sorted({character for label in labels for character in label if ord(character) not in glyphs}):
        log.warning("the font lacks %s, drawn as boxes", " ".join(missing[:20]))
    manager = font_manager.fontManager
    if not any(font.fname == path for font in manager.ttflist):
        manager.addfont(path)
    # The collection's first face has Japanese letterforms, and is the only one that Matplotlib 3.10 can open.
    simplified = any(font.name == f"{_FAMILY} SC" for font in manager.ttflist)
    return FontProperties(family=[f"{_FAMILY} {'SC' if simplified else 'JP'}"])


def save_figure(figure: Figure, path: StrPath) -> None:
    """Write a figure whole, in the format that its name asks for."""
    if (ending := Path(path).suffix.lower()) not in _FORMATS:
        raise UserError(f"names no picture format; end it in one of {', '.join(_FORMATS)}", path)
    with atomic_file(path) as file, _without_glyph_warnings():
        figure.savefig(file, format=ending[1:], bbox_inches="tight")


def word_map(vectors: WordVectors, words: Sequence[str], n: int = 8) -> Figure:
    """The words and n neighbours of each, a colour for each group."""
    words = list(dict.fromkeys(words))
    if not 1 <= len(words) * (n + 1) <= MAX_POINTS:
        raise UserError(f"a picture holds 1 to {MAX_POINTS} words, neighbours included; change the words or -n")
    groups = {word: group for group, word in enumerate(words)}
    for group, neighbors in enumerate(vectors.neighbors(words, n) if n else []):
        for neighbor in neighbors:
            groups.setdefault(neighbor.word, group)

    figure = Figure(figsize=(10, 7.5), dpi=150)
    axes = figure.add_subplot(xticks=[], yticks=[], frame_on=False, xmargin=0.1, ymargin=0.1)
    points = _flatten(vectors.queries(list(groups)))
    colors = [f"C{group % 10}" for group in groups.values()]
    axes.scatter(points[:, 0], points[:, 1], [70 if word in words else 14 for word in groups], colors, linewidths=0)
    axes.autoscale_view()

    font = chinese_font(groups)
    taken = [Bbox.from_bounds(x - 5, y - 5, 10, 10) for x, y in axes.transData.transform(points)]
    with _without_glyph_warnings():
        for word, point, color in zip(groups, points, colors, strict=True):
            taken.append(_label(axes, word, point, color, font, 15 if word in words else 10, taken))
    return figure


def _flatten(vectors: np.ndarray) -> np.ndarray:
    """Unit vectors [n, D] as points [n, 2] that keep their distances as well as a plane allows.

    The principal axes alone pile each group onto one spot, so stress majorisation (SMACOF) refines them.
    """
    left, lengths, _ = np.linalg.svd(vectors - vectors.mean(0), full_matrices=False)
    points = np.pad(left * lengths, ((0, 0), (0, 1)))[:, :2]
    wanted = np.sqrt(np.maximum(2 - 2 * vectors @ vectors.T, 0))  # [n, n]
    for _step in range(100):
        offsets = points[:, None] - points  # [n, n, 2]
        stretch = wanted / np.maximum(np.linalg.norm(offsets, axis=2), 1e-9)
        points = (offsets * stretch[..., None]).mean(1)
    return points


def _label(
    axes: Axes, word: str, point: np.ndarray, color: str, font: FontProperties, size: int, taken: list[Bbox]
) -> Bbox:
    """Write a word at the nearest free place around its point, and return the pixels that it takes."""
    text = axes.annotate(
        word, tuple(point), (0, 0), textcoords="offset points", ha="center", va="center", parse_math=False
    )
    text.set(color=color, fontproperties=font, fontsize=size)
    box, pixels = text.get_window_extent(), axes.figure.dpi / 72
    boxes = (box.translated(x * pixels, y * pixels) for x, y in _PLACES)
    others = np.array([other.extents for other in taken])  # [n, 4]: left, bottom, right, top
    clashes = [((others[:, :2] < b.max) & (others[:, 2:] > b.min)).all(1).sum() for b in boxes]
    x, y = text.xyann = _PLACES[int(np.argmin(clashes))]
    if _PLACES.index((x, y)) >= 8:  # past the first ring, a line shows whose label it is
        end = axes.transData.inverted().transform(axes.transData.transform(point) + 0.7 * pixels * np.array([x, y]))
        axes.plot(*np.transpose([point, end]), color=color, linewidth=0.4, alpha=0.5, scalex=False, scaley=False)
    return box.translated(x * pixels, y * pixels)


def _without_glyph_warnings() -> warnings.catch_warnings:
    """`chinese_font` has named the missing glyphs once already."""
    return warnings.catch_warnings(action="ignore", category=UserWarning)
