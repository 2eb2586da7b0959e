"""The whitened data, under each model's credible band."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure

from chirpsieve.models.result import Result
from chirpsieve.products.figures.canvas import (
    GRAY,
    PAGE_WIDTH,
    Grid,
    decimate_band,
    get_color,
    label_panel,
)
from chirpsieve.products.figures.time_spans import TimeSpan, format_time_label
from chirpsieve.products.model_summaries import get_subtracted_summaries, get_summaries


def plot_strain(result: Result, rate: float, spans: list[TimeSpan]) -> Figure:
    """The whitened series of `result`, whose sample rate is `rate` (Hz), over each of `spans`."""
    segment, time_label = result.segment, format_time_label(result.segment)
    summaries = [x for x in get_summaries(result) if x.name in result.reconstructions]
    labels = {summary.name: summary.label for summary in summaries}
    if len(subtracted := get_subtracted_summaries(result)) > 1:
        labels |= {summary.name: summary.component_label for summary in subtracted}
    label_suffix = ", median and 90%" if len(summaries) < 3 else ""
    grid = Grid((len(segment.detectors), len(spans)), PAGE_WIDTH, 1.45, gaps=(0.42, 0.1))
    for row, detector in enumerate(segment.detectors):
        for column, span in enumerate(spans):
            visible = span.get_slice(rate)
            t, data = np.r_[visible] / rate - segment.trigger_offset, result.whitened[row, visible]
            axes = grid.add_panel(row, column, time_label, "" if column else "Whitened strain")
            axes.fill_between(*decimate_band(t, data, data), color=GRAY, lw=0.5, label="Data")
            for i, summary in enumerate(summaries):
                low, median, high = result.reconstructions[summary.name].band[:, row, visible]
                # Signals, which come first, are drawn on top: a glitch may be 100 times louder.
                color = get_color(summary.color_index)
                style: dict[str, Any] = {"color": color, "zorder": 3 - i / 10}
                label = labels[summary.name].capitalize() + label_suffix
                band = decimate_band(t, low, high)
                axes.fill_between(*band, alpha=0.45, lw=0, label=label, **style)
                axes.fill_between(*decimate_band(t, median, median), lw=0.7, **style)
            axes.margins(x=0, y=0.1)
            axes.tick_params(labelleft=True)
            label_panel(axes, detector)
            if row == column == 0:
                axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=5, borderaxespad=0.1)
    return grid.figure
