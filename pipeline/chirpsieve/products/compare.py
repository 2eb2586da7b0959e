"""`chirpsieve compare`: several runs' posteriors overlaid, and their shifts from the first."""

import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from scipy.stats import ks_2samp

from chirpsieve.errors import InputError
from chirpsieve.io.directories import create_output_directory
from chirpsieve.models.intervals import compute_interval, format_value
from chirpsieve.models.result import Result
from chirpsieve.models.summary import Summary
from chirpsieve.products.figures.canvas import apply_style, save_figure
from chirpsieve.products.figures.corner import plot_corner
from chirpsieve.products.model_summaries import iterate_registered_summaries
from chirpsieve.products.pages import write_page
from chirpsieve.products.tables import write_csv
from chirpsieve.storage.result import read_result
from chirpsieve_kernels.arrays import FloatArray

# By parameter and run: the interval, and its shift from the first run's.
type Shifts = dict[str, list[dict[str, float]]]


def compare_runs(
    run_directories: Sequence[Path],
    labels: Sequence[str] | None,
    output_directory: Path,
    formats: Sequence[str],
) -> str:
    """Write the page, the figure and the table, and return the command's output.

    Args:
        run_directories: At least two. The first is the reference.
        labels: One per run. By default, the parts of the paths that differ.
        output_directory: Created if it does not exist.
        formats: The figure's file formats besides PNG.
    """
    if len(run_directories) < 2:
        raise InputError("compare: needs at least two runs")
    results = [read_result(directory) for directory in run_directories]
    summaries = _find_common_summaries(run_directories, results)
    runs = dict(zip(_resolve_labels(run_directories, labels), results, strict=True))
    table = _write_comparison(runs, summaries, create_output_directory(output_directory), formats)
    return f"{table}\n\nThe page, the figure and the table are in {output_directory}"


def _find_common_summaries(directories: Sequence[Path], results: list[Result]) -> list[Summary]:
    """The summaries of the models that have labelled parameters and are in all `results`."""
    candidates = [x for x in iterate_registered_summaries(results[0]) if x.parameter_labels]
    for directory, result in zip(directories, results, strict=True):
        if not (common := [x for x in candidates if x.name in result.config["models"]]):
            missing = candidates[0]
            raise InputError(
                f"{directory}: has no {missing.label} to compare; its models lack {missing.name}"
            )
        candidates = common
    return candidates


def _resolve_labels(directories: Sequence[Path], labels: Sequence[str] | None) -> Sequence[str]:
    if labels is None:
        paths = [directory.resolve() for directory in directories]
        common_parent = os.path.commonpath([path.parent for path in paths])
        labels = [str(path.relative_to(common_parent)) for path in paths]
    if len(labels) != len(directories):
        raise InputError(f"--labels: {len(labels)} labels for {len(directories)} runs")
    if len(set(labels)) < len(labels):
        raise InputError("compare: a run or a label is given twice")
    return labels


def _write_comparison(
    runs: dict[str, Result], summaries: list[Summary], directory: Path, formats: Sequence[str]
) -> str:
    """Tabulate all models of `summaries`, plot the first, and return the table as text."""
    results = list(runs.values())
    posteriors = [
        {name: x for model in summaries for name, x in model.get_parameter_samples(result).items()}
        for result in results
    ]
    shifts = {
        name: [_compute_shift(samples[name], reference) for samples in posteriors]
        for name, reference in posteriors[0].items()
        if all(name in samples for samples in posteriors)
    }
    statuses = sorted({result.status for result in results} - {"converged"})
    labels = [
        label if result.status == "converged" else f"{label} ({result.status})"
        for label, result in runs.items()
    ]
    plotted, corner_path = summaries[0], None
    with apply_style():
        if figure := plot_corner(
            plotted, posteriors, plotted.get_injected_values(results[0]), labels
        ):
            status = "includes " + " and ".join(statuses) if statuses else "converged"
            corner_path, *_ = save_figure(figure, directory / "compare", status, formats)
    write_page(
        directory / "compare.html",
        runs=runs,
        shifts=shifts,
        corner_path=corner_path,
        models=summaries,
        labels={name: x for model in summaries for name, x in model.parameter_labels.items()},
    )
    rows = [
        {"parameter": name, "run": label, "status": result.status} | row
        for name, rows_by_run in shifts.items()
        for (label, result), row in zip(runs.items(), rows_by_run, strict=True)
    ]
    write_csv(directory / "shifts.csv", rows)
    return _format_table(labels, shifts)


def _compute_shift(samples: FloatArray, reference: FloatArray) -> dict[str, float]:
    return compute_interval(samples) | {
        "shift": float((np.median(samples) - np.median(reference)) / reference.std()),
        "width_ratio": float(samples.std() / reference.std()),
        "ks_distance": float(ks_2samp(samples, reference, method="asymp").statistic),
    }


def _format_table(labels: list[str], shifts: Shifts) -> str:
    lines = [f"run {number}: {label}" for number, label in enumerate(labels, 1)]
    lines += ["", f"{'parameter':<20}{'run':>4}{'5%':>18}{'median':>18}{'95%':>18}   shift   width"]
    for name, rows in shifts.items():
        for i, row in enumerate(rows):
            levels = "".join(f"{format_value(row[x], row):>18}" for x in ("5%", "median", "95%"))
            change = f"{row['shift']:>+8.2f}{row['width_ratio']:>8.2f}" if i else ""
            lines.append(f"{'' if i else name:<20}{i + 1:>4}{levels}{change}")
    return "\n".join(lines)
