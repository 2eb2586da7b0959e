"""The noise spectrum's credible band, over the periodograms."""

import numpy as np
from matplotlib.figure import Figure

from chirpsieve.models.result import Result
from chirpsieve.products.figures.canvas import (
    GRAY,
    PAGE_WIDTH,
    Grid,
    get_color,
    label_panel,
    set_frequency_ticks,
)

_MAX_POINTS = 1500
_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def plot_spectrum(result: Result) -> Figure:
    """The ASDs of `result`. Each group of bins shows its highest median, which keeps the lines."""
    segment, psds, f = result.segment, result.median_psds, result.segment.frequencies
    starts = np.unique(np.searchsorted(f, np.geomspace(f[0], f[-1], _MAX_POINTS)[:-1]))
    groups = np.split(np.arange(f.size), starts[1:])
    bins = np.unique([group[psd[group].argmax()] for psd in psds for group in groups])
    scale = 2 / (segment.duration * segment.window_power)
    # Every model but that of the spectrum has a reconstruction.
    is_fitted = any(name not in result.reconstructions for name in result.config["models"])
    band_label = "Noise, median and 90%" if is_fitted else "Given noise"
    curves = [(segment.strain, get_color(1), "Data")] if result.reconstructions else []
    curves.append((result.fair_draw_residual, GRAY, "Residual"))
    grid = Grid((len(psds), 1), PAGE_WIDTH, 1.45, (0.68, 0.42, 0.12, 0.26))
    for row, detector in enumerate(segment.detectors):
        axes = grid.add_panel(row, 0, "Frequency (Hz)", "ASD (1/√Hz)")
        mask = np.where(segment.frequency_mask[row], 1, np.nan)
        x, top = np.log(f[bins]), -np.inf
        for strain, color, label in curves:
            sums = np.add.reduceat(np.abs(strain[row]) ** 2 * mask, starts)
            means = sums / np.diff(starts, append=f.size)
            log_asd = np.log10(scale * means) / 2
            axes.plot(np.log(f[starts]), log_asd, color=color, lw=0.4, label=label)
            top = max(top, np.nanmax(log_asd))
        lower, median, upper = np.log10(result.psd_band[:, row, bins] * mask[bins]) / 2
        axes.fill_between(x, lower, upper, color=get_color(0), alpha=0.4, lw=0, zorder=3)
        axes.plot(x, median, color=get_color(0), lw=0.7, label=band_label, zorder=4)
        bottom, top = np.nanmin(median) - 0.7, max(top, np.nanmax(upper))
        top += 0.12 * (top - bottom)  # space for the detector's name
        decades = range(int(np.ceil(bottom)), int(np.floor(top)) + 1)
        axes.set_yticks(decades, ["10" + str(n).translate(_SUPERSCRIPTS) for n in decades])
        set_frequency_ticks(axes.xaxis, f[0], f[-1])
        axes.set(xlim=np.log(f[[0, -1]]), ylim=(bottom, top))
        label_panel(axes, detector, x=0.95)
        if not row:
            axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=3, borderaxespad=0.1)
    return grid.figure
