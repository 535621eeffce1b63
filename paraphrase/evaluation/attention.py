"""A picture of where the decoder looked as it wrote each word."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from embedding.plot import chinese_font, save_figure
from gaixie.errors import UserError
from gaixie.files import StrPath

_CELL_INCHES = 0.45
_MAX_INCHES = 30


def draw_attention(attention: tuple[list[str], list[str], np.ndarray] | None, path: StrPath) -> None:
    """Write the picture of what `Paraphraser.attention` gave."""
    if attention is None:
        raise UserError("was not drawn, since the sentence has no paraphrase; try another sentence", path)
    save_figure(attention_map(*attention), path)


def attention_map(source: Sequence[str], result: Sequence[str], weights: np.ndarray) -> Figure:
    """The weights [result words, source words] as a grid: the source across the top, the result down the side."""
    scale = min(1, _MAX_INCHES / (_CELL_INCHES * max(weights.shape)))
    figure = Figure(figsize=(scale * _CELL_INCHES * len(source), scale * _CELL_INCHES * len(result)), dpi=150)
    axes = figure.add_axes((0, 0, 1, 1))  # the labels lie outside, and saving takes them in
    image = axes.imshow(weights, cmap="Blues", vmin=0, vmax=1, aspect="auto")
    style: dict[str, Any] = {
        "fontproperties": chinese_font([*source, *result]),
        "fontsize": 12 * scale,
        "parse_math": False,
    }
    axes.set_xticks(range(len(source)), source, rotation=45, ha="left", rotation_mode="anchor", **style)
    axes.set_yticks(range(len(result)), result, **style)
    axes.tick_params(length=0, labeltop=True, labelbottom=False)
    bar = axes.inset_axes((1 + 0.4 / len(source), 0, 0.3 / len(source), 1))
    figure.colorbar(image, bar, label="attention", ticks=[0, 0.5, 1])
    return figure
