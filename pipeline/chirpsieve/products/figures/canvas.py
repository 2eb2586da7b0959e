"""The figures' style, layout and saving.

Every run draws its figures, so for speed panels have fixed positions and no label uses mathtext.
"""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure

from chirpsieve.io.atomic import write_atomically
from chirpsieve_kernels.arrays import FloatArray

# A journal's, in inches.
PAGE_WIDTH, COLUMN_WIDTH = 7.0, 3.4
DPI = 200
# Okabe and Ito's palette, which colour-blind readers can distinguish.
COLORS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#56b4e9", "#555555", "#c9bb19")
GRAY = "#9a9a9a"
_STYLE = {
    "font.size": 8,
    "axes.titlesize": 8,
    "axes.titley": 1.0,
    "axes.linewidth": 0.6,
    "axes.formatter.useoffset": False,
    "axes.formatter.limits": (-7, 7),
    "lines.linewidth": 0.9,
    "legend.frameon": False,
    "legend.fontsize": 7.5,
    "xtick.labelsize": 7,
    "ytick.labelsize": 7,
    "xtick.major.size": 2.5,
    "ytick.major.size": 2.5,
    "xtick.major.width": 0.6,
    "ytick.major.width": 0.6,
    "text.parse_math": False,
    "pdf.fonttype": 42,
}


def apply_style() -> AbstractContextManager[None]:
    """A context with the figures' style, whatever gwpy or the user's matplotlibrc has set."""
    return style.context(["default", _STYLE])


def get_color(index: int) -> str:
    """The palette's colour at `index`, which wraps around."""
    return COLORS[index % len(COLORS)]


class Grid:
    """A figure of equal panels. All sizes are in inches.

    Args:
        shape: The numbers of rows and columns.
        width: Of the figure.
        panel_height: Of each panel.
        margins: Left, bottom, right and top.
        gaps: Between columns and between rows.
    """

    def __init__(
        self,
        shape: tuple[int, int],
        width: float,
        panel_height: float,
        margins: tuple[float, float, float, float] = (0.6, 0.42, 0.12, 0.26),
        gaps: tuple[float, float] = (0.1, 0.1),
    ) -> None:
        (self._row_count, column_count), self._gaps = shape, gaps
        self._left, bottom, right, self._top = margins
        inner_width = width - self._left - right - gaps[0] * (column_count - 1)
        self._panel_size = inner_width / column_count, panel_height
        height = bottom + self._top + self._row_count * (panel_height + gaps[1]) - gaps[1]
        self._size = width, height
        self.figure = Figure(self._size, dpi=DPI)

    def add_panel(self, row: int, column: int, x_label: str = "", y_label: str = "") -> Axes:
        """Add the panel at `row` and `column`.

        Only the bottom row shows `x_label` and x tick labels. y tick labels need a `y_label`.
        """
        (width, height), (full_width, full_height) = self._panel_size, self._size
        x = self._left + column * (width + self._gaps[0])
        y = full_height - self._top - height - row * (height + self._gaps[1])
        box = (x / full_width, y / full_height, width / full_width, height / full_height)
        # Not `add_axes(box)`, for which gwpy substitutes its own, slower class.
        axes = self.figure.add_axes(Axes(self.figure, box))
        is_bottom = row == self._row_count - 1
        axes.tick_params(labelbottom=is_bottom, labelleft=bool(y_label))
        axes.set_xlabel(x_label if is_bottom else "", va="bottom")
        axes.set_ylabel(y_label, va="top")
        axes.xaxis.set_label_coords(0.5, (0.04 - y) / height)
        axes.yaxis.set_label_coords((0.04 - self._left) / width, 0.5)
        axes.locator_params(nbins=max(3, round(1.4 * width)), axis="x", steps=[1, 2, 5, 10])
        axes.locator_params(nbins=max(3, round(3.5 * height)), axis="y", steps=[1, 2, 5, 10])
        return axes


def label_panel(axes: Axes, text: str, color: str = "black", x: float = 0) -> None:
    """Write `text` in `color` at the top of `axes`, at the fraction `x` of its width."""
    options: dict[str, Any] = {"va": "top", "color": color, "weight": "bold"}
    axes.annotate(text, (x, 1), (4, -4), "axes fraction", "offset points", **options)


def set_frequency_ticks(axis: Axis, low: float, high: float) -> None:
    """Label `axis`, which is in ln f, with round frequencies from `low` to `high` (Hz)."""
    ticks = [x * 10**n for n in range(4) for x in (1, 2, 5) if low <= x * 10**n <= high]
    ticks = ticks if len(ticks) > 1 else [round(low), round(high)]
    axis.set_ticks(np.log(ticks), [str(tick) for tick in ticks])


def decimate_band(
    x: FloatArray, low: FloatArray, high: FloatArray, max_points: int = 1200
) -> tuple[FloatArray, FloatArray, FloatArray]:
    """The band from `low` to `high` over `x`, on at most `max_points`, keeping every extreme."""
    starts = np.arange(0, x.size, -(-x.size // max_points))
    return x[starts], np.minimum.reduceat(low, starts), np.maximum.reduceat(high, starts)


def save_figure(figure: Figure, stem: Path, status: str, formats: Sequence[str] = ()) -> list[Path]:
    """Write `figure` to `stem` as a PNG and then in other `formats`, and return the paths.

    Any `status` but "converged" is printed in a corner.
    """
    if status != "converged":
        figure.text(0.997, 0.995, status, ha="right", va="top", color="#b3261e", weight="bold")
    paths = [stem.with_suffix(f".{suffix}") for suffix in dict.fromkeys(["png", *formats])]
    for path in paths:
        options: dict[str, Any] = {"metadata": {"Title": f"chirpsieve, {status}"}}
        if path.suffix == ".png":
            options["pil_kwargs"] = {"compress_level": 2}  # faster than the default
        with write_atomically(path, durable=False) as temporary_path:
            figure.savefig(temporary_path, **options)
    return paths
