"""Samples of the sky position, in Hammer's equal-area projection."""

from collections.abc import Mapping

import numpy as np
from matplotlib.figure import Figure
from scipy.spatial import KDTree

from chirpsieve.products.figures.canvas import DPI, PAGE_WIDTH, get_color
from chirpsieve_kernels.arrays import FloatArray

_MAX_POINTS, _NEIGHBOR_COUNT = 4000, 20


def plot_sky(ra: FloatArray, dec: FloatArray, truth: Mapping[str, float]) -> Figure:
    """The samples `ra` and `dec` (rad), and the position in `truth` unless that is empty.

    Samples are ranked by a nearest-neighbour density, which does not broaden thin rings.
    """
    ra, dec = (angle[:: -(-angle.size // _MAX_POINTS)] for angle in (ra, dec))
    points = np.column_stack([np.cos(dec) * np.cos(ra), np.cos(dec) * np.sin(ra), np.sin(dec)])
    distances = KDTree(points).query(points, [min(_NEIGHBOR_COUNT, ra.size)])[0][:, 0]
    inner, outer, rest = np.split(np.argsort(distances), [ra.size // 2, ra.size * 9 // 10])
    figure = Figure((PAGE_WIDTH, 3.0), dpi=DPI)
    axes = figure.add_axes((0.1, 0.033, 0.8, 0.934), projection="hammer")
    hours, degrees = np.arange(3, 24, 3), np.arange(-60, 61, 30)
    axes.set_xticks(_convert_to_longitude(hours * np.pi / 12), [f"{x}h" for x in hours])
    axes.set_yticks(np.radians(degrees), [f"{x}°".replace("-", "\N{MINUS SIGN}") for x in degrees])
    axes.tick_params("x", labelcolor="#555555")
    axes.grid(color="#cccccc", lw=0.5)
    axes.set_axisbelow(True)
    longitude = _convert_to_longitude(ra)
    levels = ((rest, "#c4c4c4", "Others"), (outer, get_color(5), "90%"), (inner, "#004c78", "50%"))
    for indices, color, label in levels:
        axes.plot(longitude[indices], dec[indices], ".", ms=2, mew=0, color=color, label=label)
    if truth:
        axes.plot(_convert_to_longitude(truth["ra"]), truth["dec"], "+", color=get_color(4), ms=8)
    figure.legend(loc="lower right", markerscale=5, reverse=True, handletextpad=0.2)
    return figure


def _convert_to_longitude(ra: FloatArray | float) -> FloatArray:
    """The axes' longitude, such that `ra` rises to the left from 0 to 2 pi."""
    return np.pi - np.mod(ra, 2 * np.pi)
