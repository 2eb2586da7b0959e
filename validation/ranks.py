"""Rank statistics of the true values among posterior samples, and tests of their calibration."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from numpy.random import Generator
from scipy import stats

from chirpsieve.products.figures.canvas import (
    PAGE_WIDTH,
    Grid,
    apply_style,
    label_panel,
    save_figure,
)
from chirpsieve_kernels.arrays import FloatArray

# By quantity: the fraction of the posterior that lies below the true value.
type Ranks = dict[str, float]
_MIN_P_VALUE, _MIN_COMBINED_P_VALUE = 0.001, 0.01


def compute_rank(truth: float, samples: FloatArray, rng: Generator) -> float:
    """Return the rank of `truth` among `samples`, which is uniform for a calibrated posterior.

    Ties, which occur among counts, are broken with `rng`.
    """
    ties = rng.uniform() * (np.sum(samples == truth) + 1)
    return float(np.sum(samples < truth) + ties) / (samples.size + 1)


def check_uniformity(trials: Sequence[Ranks], figure_path: Path) -> bool:
    """Return whether the ranks of `trials` pass Kolmogorov-Smirnov tests of uniformity.

    Prints each quantity's test, and writes the P-P plots to `figure_path`.
    """
    columns = _collect_columns(trials)
    p_values = {name: stats.kstest(x, "uniform").pvalue for name, x in columns.items()}
    print("\n| quantity | KS p | mean rank | inside 90% |\n| --- | --- | --- | --- |")
    for name, x in columns.items():
        print(f"| {name} | {p_values[name]:.3f} | {x.mean():.3f} | {_is_covered(x).mean():.3f} |")
    combined = stats.combine_pvalues(list(p_values.values())).pvalue
    print(f"\nCombined by Fisher's method: p = {combined:.3f}")
    groups: dict[str, dict[str, FloatArray]] = {"binary": {}, "glitch": {}, "spectrum": {}}
    for name, x in columns.items():
        is_glitch = name.startswith(("n_wavelets", "glitch"))
        group = "spectrum" if name.startswith("psd") else "glitch" if is_glitch else "binary"
        groups[group][name] = x
    _write_pp_plots(groups, figure_path)
    return combined > _MIN_COMBINED_P_VALUE and min(p_values.values()) > _MIN_P_VALUE


def check_coverage(methods: Mapping[str, Sequence[Ranks]], figure_path: Path) -> dict[str, bool]:
    """Return whether the central 90% intervals of each of `methods` have the expected coverage.

    Prints the counts of covered true values, and writes the P-P plots to `figure_path`.
    """
    groups = {method: _collect_columns(trials) for method, trials in methods.items()}
    passed = dict.fromkeys(methods, True)
    print("\n| parameter |", " | ".join(methods), "|\n|" + " --- |" * (1 + len(methods)))
    for name in next(iter(groups.values())):
        cells = []
        for method, columns in groups.items():
            is_covered = _is_covered(columns[name])
            p_value = stats.binomtest(int(is_covered.sum()), is_covered.size, 0.9).pvalue
            passed[method] &= p_value > _MIN_P_VALUE
            cells.append(f"{is_covered.sum()} (p = {p_value:.2g})")
        print(f"| {name} |", " | ".join(cells), "|")
    _write_pp_plots(groups, figure_path)
    return passed


def _collect_columns(trials: Sequence[Ranks]) -> dict[str, FloatArray]:
    return {name: np.array([trial[name] for trial in trials]) for name in trials[0]}


def _is_covered(ranks: FloatArray) -> FloatArray:
    return np.abs(ranks - 0.5) < 0.45


def _write_pp_plots(groups: Mapping[str, Mapping[str, FloatArray]], path: Path) -> None:
    with apply_style():
        grid = Grid((1, len(groups)), PAGE_WIDTH, 2.0, gaps=(0.2, 0.1))
        for i, (title, columns) in enumerate(groups.items()):
            y_label = "" if i else "fraction of trials below"
            axes = grid.add_panel(0, i, "rank of the truth", y_label)
            _draw_pp_panel(axes, columns)
            label_panel(axes, title)
        save_figure(grid.figure, path.with_suffix(""), "converged")


def _draw_pp_panel(axes: Axes, columns: Mapping[str, FloatArray]) -> None:
    """Draw one curve per quantity, over pointwise bands of 1, 2 and 3 standard deviations."""
    x, count = np.linspace(0, 1, 200), len(next(iter(columns.values())))
    for confidence in (0.683, 0.954, 0.997):
        low, high = stats.binom.interval(confidence, count, x)
        axes.fill_between(x, low / count, high / count, color="black", alpha=0.08, linewidth=0)
    for ranks in columns.values():
        axes.plot(x, (ranks <= x[:, None]).mean(axis=1), linewidth=0.6)
    axes.set(xlim=(0, 1), ylim=(0, 1))
