"""Matched filters with wavelets on a tiling of time, frequency and Q."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from scipy import fft

from chirpsieve.data.segment import Segment
from chirpsieve.models.wavelets.prior import MIN_Q, find_band_edges
from chirpsieve_kernels.arrays import BoolArray, ComplexArray, FloatArray

# The most cells of the birth map in one row of tiles.
_MAX_CELLS_PER_ROW = 2048
# A wavelet whose SNR is this far below `max_noise_snr` is almost never born.
_PEAK_SNR_MARGIN = 1.8


class Tiling:
    """Covers the wavelet prior, up to `q_max`, of the detector of `segment` with index `detector`.

    Its filters take `strain` (1/Hz) and the inner product's `weights`, both by bin.

    Attributes:
        rows: (Q low, Q high, f low, f high, cell count); a row's cells divide the segment evenly.
        volumes: Each cell's prior volume, row after row.
        max_noise_snr: The approximate highest SNR of Gaussian noise on the whole tiling.
    """

    def __init__(self, segment: Segment, detector: int, q_max: float) -> None:
        self.segment = segment
        low, *_, high = find_band_edges(segment, detector)
        qs = np.geomspace(min(2, q_max), q_max, 1 + max(0, round(np.log2(q_max / 2))))
        q_edges = [MIN_Q, *np.sqrt(qs[:-1] * qs[1:]), q_max]
        rows, self._filters = [], []
        for q, q_low, q_high in zip(qs, q_edges, q_edges[1:], strict=False):
            edges = np.geomspace(low, high, 1 + int(np.ceil(np.log(high / low) * q / 1.4)))
            for f_low, f_high in pairwise(edges):
                f0 = np.sqrt(f_low * f_high)
                # The filter's output needs as many samples as the wavelet spans bins.
                width = max(4, int(9 * f0 / q * segment.duration) + 2)
                samples_per_cell = -(-width // _MAX_CELLS_PER_ROW)
                cell_count = fft.next_fast_len(-(-width // samples_per_cell))
                rows.append((q_low, q_high, f_low, f_high, cell_count))
                self._filters.append((f0, q, cell_count * fft.next_fast_len(samples_per_cell)))
        self.rows = np.array(rows)
        self._cell_counts = self.rows[:, 4].astype(int)
        areas = (self.rows[:, 1] - self.rows[:, 0]) * (self.rows[:, 3] - self.rows[:, 2])
        self.volumes = np.repeat(areas / self._cell_counts, self._cell_counts)
        self.max_noise_snr = float(np.sqrt(2 * np.log(sum(n for *_, n in self._filters))) + 0.8)

    def select_cells(self, start: float, end: float) -> BoolArray:
        """Whether each cell overlaps `start` to `end`, in seconds from the segment's start."""
        edges = [np.linspace(0, self.segment.duration, count + 1) for count in self._cell_counts]
        return np.concatenate([(x[1:] > start) & (x[:-1] < end) for x in edges])

    def compute_squared_snrs(self, strain: ComplexArray, weights: FloatArray) -> FloatArray:
        """The highest squared SNR of `strain` under `weights` in each cell, row after row."""
        rows = zip(self._filter_rows(strain, weights), self._cell_counts, strict=True)
        # Samples lie on the cells' edges, so each counts for the cell on either side.
        return np.concatenate(
            [np.maximum(x, np.roll(x, -1)).reshape(count, -1).max(axis=1) for x, count in rows]
        )

    def find_peaks(self, strain: ComplexArray, weights: FloatArray, max_count: int) -> FloatArray:
        """Rows (t0, f0, Q) of the `max_count` highest SNR peaks of `strain` under `weights`."""
        peaks = []
        rows = zip(self._filters, self._filter_rows(strain, weights), strict=True)
        for (f0, q, sample_count), series in rows:
            maxima = np.flatnonzero((series > np.roll(series, 1)) & (series >= np.roll(series, -1)))
            maxima = maxima[series[maxima] > (self.max_noise_snr - _PEAK_SNR_MARGIN) ** 2]
            peaks += [(series[i], i / sample_count * self.segment.duration, f0, q) for i in maxima]
        return np.array(sorted(peaks)[-max_count:]).reshape(-1, 4)[:, 1:]

    def compute_birth_weights(self, squared_snrs: FloatArray) -> FloatArray:
        """Cell probabilities that follow one wavelet's posterior, given the cells' `squared_snrs`.

        SNRs are capped, so that one loud cell does not take all the probability.
        """
        weights = self.volumes * np.exp(np.minimum(squared_snrs, 25) / 2)
        return 0.9 * weights / weights.sum() + 0.1 * self.volumes / self.volumes.sum()

    def _filter_rows(self, strain: ComplexArray, weights: FloatArray) -> Iterator[FloatArray]:
        """Each row's squared SNR, as a time series over the segment."""
        segment, weighted = self.segment, weights * strain
        for f0, q, sample_count in self._filters:
            first = max(0, round(f0 * segment.duration) - sample_count // 2 - segment.first_bin)
            band = slice(first, first + sample_count)
            template = np.exp(-((q * (segment.frequencies[band] / f0 - 1) / 2) ** 2))
            norm = np.sum(weights[band] * template**2)
            series = fft.ifft(weighted[band] * template, sample_count, norm="forward")
            yield (series.real**2 + series.imag**2) / (norm or 1)
