"""The sampler's diagnostics: component counts, traces and swap rates."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from chirpsieve.models.result import Result
from chirpsieve.models.summary import ComponentCount
from chirpsieve.products.figures.canvas import COLUMN_WIDTH, PAGE_WIDTH, Grid, get_color
from chirpsieve.products.model_summaries import describe_components, get_summaries

_MAX_TRACES, _MAX_LADDERS, _MAX_POINTS = 4, 8, 400


def plot_counts(counts: Sequence[ComponentCount]) -> Figure:
    """The histograms of `counts`, overlaid."""
    grid = Grid((1, 1), COLUMN_WIDTH, 1.6)
    axes = grid.add_panel(0, 0, f"Number of {describe_components(counts)}", "Probability")
    for index, count in enumerate(counts):
        fractions = np.bincount(count.samples) / count.samples.size
        edges = np.arange(fractions.size + 1) - 0.5
        color, label = get_color(index), count.subject.capitalize()
        axes.stairs(
            fractions, edges, fill=True, edgecolor=color, fc=(color, 0.25), lw=0.9, label=label
        )
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1))
    axes.legend(
        loc="lower left",
        bbox_to_anchor=(0, 1),
        ncols=5,
        borderaxespad=0.1,
        columnspacing=1,
        handlelength=1,
    )
    return grid.figure


def sort_by_progress(result: Result) -> list[str]:
    """The monitored columns of `result`, by rising fraction of their target effective samples."""
    convergence = result.summary["convergence"]
    effective = convergence["effective_samples"]
    return sorted(effective, key=lambda name: effective[name] / convergence["targets"][name])


def plot_traces(result: Result) -> Figure:
    """Traces of ln L, of the models' own choices, and of the slowest columns of `result`."""
    summaries = get_summaries(result)
    preferred = ["log_likelihood", *(name for x in summaries for name in x.trace_columns)]
    centered = {"log_likelihood", *(name for x in summaries for name in x.centered_columns)}
    candidates = dict.fromkeys([*preferred, *sort_by_progress(result)])
    names = [name for name in candidates if name in result.columns][:_MAX_TRACES]
    ladders = result.samples.reshape(len(result.summary["ladders"]), -1)[:_MAX_LADDERS]
    ladders = ladders[:, :: -(-ladders.shape[1] // _MAX_POINTS)]
    grid = Grid((len(names), 1), PAGE_WIDTH, 0.7, (0.6, 0.42, 0.12, 0.26), (0, 0.24))
    for row, name in enumerate(names):
        axes = grid.add_panel(row, 0, "Sweep")
        title, values = name, ladders[name].astype(float)
        if name in centered:
            title, values = f"{name}, less its median", values - np.median(values)
        for index, (sweeps, trace) in enumerate(zip(ladders["sweep"], values, strict=True)):
            axes.plot(sweeps, trace, color=get_color(index), lw=0.5, alpha=0.85)
        axes.tick_params(labelleft=True)
        axes.margins(x=0)
        axes.set_title(title, loc="left", pad=3)
    return grid.figure


def plot_swap_rates(result: Result) -> Figure:
    """The swap rates between adjacent temperatures, in each ladder of `result`."""
    grid = Grid((1, 1), COLUMN_WIDTH, 1.6)
    axes = grid.add_panel(0, 0, "Temperature of the hotter chain", "Swap rate")
    for index, ladder in enumerate(result.summary["ladders"]):
        color = get_color(index)
        axes.plot(ladder["temperatures"][1:], ladder["swap_rates"], "o-", ms=3, color=color)
    axes.set(xlim=(1, 1.1 * axes.dataLim.x1), ylim=(0, 1))
    return grid.figure
