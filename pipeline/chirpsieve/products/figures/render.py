"""Draws and saves each of the report's figures by its name."""

import gc
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from matplotlib.figure import Figure

from chirpsieve.models.result import Result
from chirpsieve.products.figures.canvas import apply_style, save_figure
from chirpsieve.products.figures.corner import plot_corner
from chirpsieve.products.figures.names import list_corner_figures
from chirpsieve.products.figures.qscan import plot_q_scans
from chirpsieve.products.figures.sampling import plot_counts, plot_swap_rates, plot_traces
from chirpsieve.products.figures.sky import plot_sky
from chirpsieve.products.figures.spectrum import plot_spectrum
from chirpsieve.products.figures.strain import plot_strain
from chirpsieve.products.figures.time_spans import choose_time_spans
from chirpsieve.products.model_summaries import find_sky_summary, list_histogram_counts
from chirpsieve.products.whitening import Whitener


def write_figure(stem: Path, result: Result, formats: Sequence[str]) -> list[Path]:
    """Write the figure that `stem` names, as a PNG and in other `formats`, and return the paths.

    Nothing is written if `result` has no such figure.
    """
    with apply_style(), _pause_garbage_collector():
        figure = _plot_figure(stem.name, result)
        return save_figure(figure, stem, result.status, formats) if figure else []


def _plot_figure(name: str, result: Result) -> Figure | None:
    match name:
        case "strain" | "qscan" | "qscan_2":
            whitener = Whitener(result.segment, result.median_psds, result.whitened.shape[1])
            strain_spans, q_scan_spans = choose_time_spans(result, whitener)
            if name == "strain":
                return plot_strain(result, whitener.rate, strain_spans)
            span = dict(zip(("qscan", "qscan_2"), q_scan_spans, strict=False)).get(name)
            return plot_q_scans(result, whitener, span) if span else None
        case "sky" if (summary := find_sky_summary(result)) and summary.sky_columns:
            ra, dec = (result.samples[column] for column in summary.sky_columns)
            return plot_sky(ra, dec, result.injection)
        case "psd":
            return plot_spectrum(result)
        case "wavelets" if counts := list_histogram_counts(result):
            return plot_counts(counts)
        case "traces":
            return plot_traces(result)
        case "swaps" if result.summary["ladders"][0]["swap_rates"]:
            return plot_swap_rates(result)
        case _ if summary := list_corner_figures(result).get(name):
            samples = summary.get_parameter_samples(result)
            return plot_corner(summary, [samples], summary.get_injected_values(result))
    return None


@contextmanager
def _pause_garbage_collector() -> Iterator[None]:
    """matplotlib allocates so many objects that garbage collection takes a sixth of its time."""
    gc.disable()
    try:
        yield
    finally:
        gc.enable()
