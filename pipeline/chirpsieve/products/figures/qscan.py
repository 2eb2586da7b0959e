"""Q-scans of the data, and of the residuals as the fair draw's models are subtracted."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy import fft

from chirpsieve.models.result import Result
from chirpsieve.models.summary import SubtractedSummary
from chirpsieve.products.figures.canvas import PAGE_WIDTH, Grid, label_panel, set_frequency_ticks
from chirpsieve.products.figures.time_spans import TimeSpan, format_time_label
from chirpsieve.products.model_summaries import get_summaries
from chirpsieve.products.whitening import Whitener
from chirpsieve_kernels.arrays import ComplexArray, FloatArray

_ROW_COUNT, _COLUMN_COUNT = 160, 320
# The normalised energy at which the colour scale saturates.
_MAX_ENERGY = 25


def compute_q_scan(
    series: FloatArray, rate: float, span: TimeSpan, frequencies: FloatArray, q: float
) -> FloatArray:
    """Half the squared SNR of a wavelet, by series, frequency and time. Pixels hold their maxima.

    Args:
        series: White and periodic, by series and sample.
        rate: Their sample rate in Hz.
        span: The times to cover.
        frequencies: The wavelets' central frequencies in Hz.
        q: The wavelets' quality factor.
    """
    margin = min(0.5 * q / frequencies[0], 2.0)
    count = fft.next_fast_len(round((span.width + 2 * margin) * rate), real=True)
    first = round((span.start - margin) * rate)
    spectra = fft.rfft(series.take(first + np.arange(count), axis=-1, mode="wrap"), norm="ortho")
    duration = count / rate
    f = np.arange(spectra.shape[-1], dtype=np.float32) / duration
    pixel_times = np.arange(_COLUMN_COUNT) * span.width / _COLUMN_COUNT + span.start - first / rate
    pixels = pixel_times / duration
    image = np.empty((len(series), frequencies.size, _COLUMN_COUNT), dtype=np.float32)
    for row, f0 in enumerate(frequencies.tolist()):
        band = slice(*np.searchsorted(f, [f0 * (1 - 5 / q), f0 * (1 + 5 / q)]))
        window = np.exp(-((q * (f[band] / f0 - 1) / 2) ** 2))
        size = fft.next_fast_len(max(window.size, round(_COLUMN_COUNT * duration / span.width)))
        snrs = fft.ifft(spectra[:, band] * (window / np.linalg.norm(window)), size, norm="forward")
        energy = np.abs(snrs[:, : round((pixels[-1] + pixels[1] - pixels[0]) * size) + 1]) ** 2
        image[:, row] = np.maximum.reduceat(energy, np.rint(pixels * size).astype(int), axis=-1)
    return image


def choose_q(span: TimeSpan) -> float:
    """A quality factor that suits `span`: long-lived features need narrow-band wavelets."""
    return float(round(np.clip(11 * span.width**0.7, 6, 64)))


def plot_q_scans(result: Result, whitener: Whitener, span: TimeSpan) -> Figure:
    """Q-scans of `result` over `span`, whitened by `whitener`, with a row per detector."""
    segment, q = result.segment, choose_q(span)
    stages, titles = _compute_stages(result)
    series = np.stack([whitener.whiten(stage) for stage in stages], axis=1)
    low, high = segment.frequencies[[0, -1]]
    frequencies = np.geomspace(low, high, _ROW_COUNT)
    trigger = segment.trigger_offset
    extent = (span.start - trigger, span.end - trigger, np.log(low), np.log(high))
    grid = Grid((len(series), len(stages)), PAGE_WIDTH, 1.5, (0.55, 0.42, 0.62, 0.26), (0.12, 0.1))
    for row, detector in enumerate(segment.detectors):
        # The series' unit variance lies within the band alone.
        band_fraction = 2 * float(segment.frequency_mask[row].sum()) / whitener.sample_count
        images = band_fraction * compute_q_scan(series[row], whitener.rate, span, frequencies, q)
        for column, image in enumerate(images):
            x_label = format_time_label(segment) if column == (len(stages) - 1) // 2 else ""
            axes = grid.add_panel(row, column, x_label, "" if column else "Frequency (Hz)")
            mappable = axes.imshow(
                image,
                origin="lower",
                aspect="auto",
                extent=extent,
                vmin=0,
                vmax=_MAX_ENERGY,
                interpolation="bilinear",
                interpolation_stage="data",
            )
            set_frequency_ticks(axes.yaxis, low, high)
            axes.set_title("" if row else titles[column])
            label_panel(axes, detector, "white")
    height = grid.figure.get_figheight()
    box = (1 - 0.53 / PAGE_WIDTH, 0.42 / height, 0.09 / PAGE_WIDTH, 1 - 0.68 / height)
    colorbar_axes = grid.figure.add_axes(Axes(grid.figure, box))
    grid.figure.colorbar(mappable, colorbar_axes, label=f"Normalised energy, Q = {q:g}")
    return grid.figure


def _compute_stages(result: Result) -> tuple[list[ComplexArray], list[str]]:
    """The data and the successive residuals, with their titles. The glitch is one stage."""
    strains: dict[str, ComplexArray] = {}
    for summary in get_summaries(result):
        if reconstruction := result.reconstructions.get(summary.name):
            label = "glitch" if isinstance(summary, SubtractedSummary) else summary.label
            strains[label] = strains.get(label, 0) + reconstruction.fair_draw
    stages, titles = [result.segment.strain], ["Data"]
    for label, strain in reversed(strains.items()):
        stages.append(stages[-1] - strain)
        titles.append(f"Less the {label}" + (" too" if len(stages) > 2 else ""))
    if len(stages) == 3:
        titles[-1] = "Less both"
    return stages, titles
