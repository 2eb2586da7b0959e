"""One- and two-dimensional marginal posteriors of one or more runs."""

from collections.abc import Mapping, Sequence

import corner
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from chirpsieve.models.intervals import compute_interval, typeset_value
from chirpsieve.models.summary import Summary
from chirpsieve.products.figures.canvas import DPI, PAGE_WIDTH, get_color
from chirpsieve_kernels.arrays import FloatArray

# Inches: the largest panel, which limits the width for few parameters, and the figure's margins.
_MAX_PANEL_SIZE, _LABEL_MARGIN, _TITLE_MARGIN, _RIGHT_MARGIN = 2.5, 0.73, 0.3, 0.12
_TICK_STEPS = (1, 2, 5, 10)

type Range = tuple[float, float]


def plot_corner(
    summary: Summary,
    posteriors: Sequence[Mapping[str, FloatArray]],
    truth: Mapping[str, float],
    run_labels: Sequence[str] = (),
) -> Figure | None:
    """A corner plot with 50% and 90% contours, or None if the runs share no parameter.

    Args:
        summary: Selects and labels the parameters.
        posteriors: Each run's samples, by parameter.
        truth: Values to mark in black, by parameter.
        run_labels: For a legend, one per run.
    """
    names = [x for x in summary.corner_parameters if all(x in samples for samples in posteriors)]
    if not names:
        return None
    inner_size = min(PAGE_WIDTH - _LABEL_MARGIN - _RIGHT_MARGIN, _MAX_PANEL_SIZE * len(names))
    width, height = (_LABEL_MARGIN + inner_size + x for x in (_RIGHT_MARGIN, _TITLE_MARGIN))
    figure = Figure((width, height), dpi=DPI)
    # The class is explicit, since gwpy substitutes its own, slower one for the default.
    panels = figure.subplots(len(names), len(names), squeeze=False, subplot_kw={"axes_class": Axes})
    ranges = [[_compute_range(samples[name]) for name in names] for samples in posteriors]
    # Overlaid runs are distinguished by their outlines, which opaque fills would hide.
    opacity = 0.5 if len(posteriors) == 1 else 0.12
    for index, (samples, run_ranges) in enumerate(zip(posteriors, ranges, strict=True)):
        table, color = np.column_stack([samples[name] for name in names]), get_color(index)
        corner.corner(
            # corner refuses fewer samples than parameters, which an early snapshot may have.
            np.tile(table, (-(-len(names) // len(table)), 1)),
            fig=figure,
            range=run_ranges,
            labels=[summary.parameter_labels[name] for name in names],
            labelpad=(_LABEL_MARGIN - 0.17) * len(names) / inner_size - 0.3,
            max_n_ticks=4,
            color=color,
            bins=40,
            hist_bin_factor=0.75,
            smooth=1.6 * max(1, (4000 / len(table)) ** (1 / 6)),
            levels=(0.5, 0.9),
            plot_datapoints=False,
            plot_density=False,
            fill_contours=True,
            no_fill_contours=True,  # no opaque background under the contours
            quiet=True,
            hist_kwargs={
                "density": True,
                "histtype": "stepfilled",
                "facecolor": (color, 0.3 * opacity),
                "edgecolor": color,
                "linewidth": 0.9,
            },
            contour_kwargs={"linewidths": 0.7},
            contourf_kwargs={"colors": [(color, x * opacity) for x in (0, 0.4, 1)]},
        )
    # corner keeps only the last run's limits, and its ticks and margins suit a larger figure.
    for i, name in enumerate(names):
        limits = _combine_ranges([run_ranges[i] for run_ranges in ranges], truth.get(name))
        for axes in panels[i:, i]:
            axes.set_xlim(limits)
            axes.locator_params("x", steps=_TICK_STEPS)
        for axes in panels[i, :i]:
            axes.set_ylim(limits)
            axes.locator_params("y", steps=_TICK_STEPS)
            axes.tick_params("y", labelrotation=0)
        panels[i, i].set_ylim(0, 1.05 * panels[i, i].dataLim.y1)
        if len(posteriors) == 1:
            panels[i, i].set_title(_format_interval(posteriors[0][name]), size=7, pad=3)
    left, bottom = _LABEL_MARGIN / width, _LABEL_MARGIN / height
    figure.subplots_adjust(left, bottom, left + inner_size / width, bottom + inner_size / height)
    if truth:
        values = [truth.get(name, np.nan) for name in names]
        corner.overplot_points(figure, [values], marker="+", color="black", ms=7)
        for axes, value in zip(panels.diagonal(), values, strict=True):
            axes.axvline(value, color="black")
    if run_labels:
        handles = [Line2D([], [], color=get_color(k), lw=2) for k in range(len(run_labels))]
        figure.legend(handles, run_labels, loc="upper right", bbox_to_anchor=(0.98, 0.96))
    return figure


def _format_interval(samples: FloatArray) -> str:
    interval = compute_interval(samples)
    low, median, high = (typeset_value(value, interval) for value in interval.values())
    # Long numbers would overlap the next panel.
    separator = " " if len(median) < 5 else "\n"
    return f"{median}{separator}[{low}, {high}]"


def _compute_range(samples: FloatArray) -> Range:
    """The range of `samples` without the far outliers."""
    low, high = np.quantile(samples, [0.003, 0.997]).tolist()
    margin = 0.1 * (high - low) or float(np.ptp(samples))
    return max(low - margin, float(samples.min())), min(high + margin, float(samples.max()))


def _combine_ranges(ranges: Sequence[Range], value: float | None) -> Range:
    """The range that covers all `ranges` and any `value`."""
    low, high = float(np.min(ranges)), float(np.max(ranges))
    if value is None:
        return low, high
    return min(low, value - 0.03 * (high - low)), max(high, value + 0.03 * (high - low))
