"""Finds transients that glitch wavelets hold in several detectors, and that are one signal.

One detector's cluster of wavelets is the template for another detector, at any delay within the
light travel time and with a free amplitude and phase. The transient is coherent if that template
fits power there, or makes wavelets there redundant, by more than those three parameters cost.
Two unrelated glitches that coincide fail the test unless their waveforms also agree.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import permutations

import numpy as np
from scipy import fft

from chirpsieve.data.segment import Segment
from chirpsieve.models.wavelets.elimination import (
    TemplateOverlaps,
    WaveletBasis,
    compute_time_spans,
    find_clusters,
)
from chirpsieve.models.wavelets.sampling import compute_wavelet_strain
from chirpsieve.waveforms.detectors import get_positions
from chirpsieve_kernels.arrays import ComplexArray, FloatArray

# Weaker clusters are as often noise as not.
_MIN_SNR = 6.0
# In ln L. The delay, phase and amplitude cost about 5, and a glitch with no counterpart reaches
# this about once in a thousand.
_MIN_SCORE = 10.0
# Of the two detectors' strain amplitudes. Antenna patterns seldom differ by more.
_MAX_AMPLITUDE_RATIO = 4.0
# In seconds: added to the light travel time, and to each end of a transient.
_DELAY_MARGIN, _TIME_MARGIN = 0.001, 0.03
_OVERSAMPLING = 8


@dataclass(frozen=True)
class CoherentTransient:
    """Its `start` and `end` in seconds from the segment's start, and its `snr` in two detectors."""

    start: float
    end: float
    snr: float

    def overlaps(self, other: CoherentTransient) -> bool:
        """Whether it and `other` share any time."""
        return self.start < other.end and other.start < self.end


def find_coherent_transients(
    segment: Segment, strain: ComplexArray, weights: FloatArray, wavelets: Sequence[FloatArray]
) -> list[CoherentTransient]:
    """The coherent transients in one fit, in time order.

    Args:
        segment: Gives the detectors and the bins.
        strain: The data (1/Hz) less every model but the glitch wavelets, by detector and bin.
        weights: The inner product's, by detector and bin.
        wavelets: Each detector's fit of `strain`.
    """
    positions, found = get_positions(segment.detectors), []
    for source, other in permutations(range(len(wavelets)), 2):
        max_delay = float(np.linalg.norm(positions[source] - positions[other])) + _DELAY_MARGIN
        for cluster in find_clusters(wavelets[source]):
            rows = wavelets[source][cluster]
            template = compute_wavelet_strain(rows, segment)
            snr, norm = np.sqrt(weights[[source, other]] @ np.abs(template) ** 2)
            if snr < _MIN_SNR or not norm > 0:
                continue
            spans, other_spans = compute_time_spans(rows), compute_time_spans(wavelets[other])
            start, end = float(spans.min()) - _TIME_MARGIN, float(spans.max()) + _TIME_MARGIN
            is_near = (other_spans[:, 0] < end) & (other_spans[:, 1] > start)
            basis = WaveletBasis(segment, strain[other], weights[other], wavelets[other], is_near)
            weighted = weights[other] * template.conj() / norm
            fits = map(basis.select_fit, _align_template(segment, basis, weighted, max_delay))
            best = max(fits, key=lambda fit: fit.score)
            is_plausible = (
                1 / _MAX_AMPLITUDE_RATIO < best.template_snr / norm < _MAX_AMPLITUDE_RATIO
            )
            if is_plausible and best.score - basis.select_fit().score > _MIN_SCORE:
                found.append(CoherentTransient(start, end, float(np.hypot(snr, best.template_snr))))
    return merge_transients(found)


def merge_transients(transients: Sequence[CoherentTransient]) -> list[CoherentTransient]:
    """`transients` in time order. Those that overlap become one, with the highest of their SNRs."""
    merged: list[CoherentTransient] = []
    for transient in sorted(transients, key=lambda x: x.start):
        if merged and (last := merged[-1]).overlaps(transient):
            end, snr = max(last.end, transient.end), max(last.snr, transient.snr)
            merged[-1] = CoherentTransient(last.start, end, snr)
        else:
            merged.append(transient)
    return merged


def _align_template(
    segment: Segment, basis: WaveletBasis, weighted: ComplexArray, max_delay: float
) -> Iterator[TemplateOverlaps]:
    """The overlaps of a template, given as its `weighted` conjugate, at its likely delays (s).

    These are the peaks of its matched filter with no wavelets subtracted, and with the loudest
    subtracted, in case that one is a glitch.
    """
    size = fft.next_fast_len(_OVERSAMPLING * segment.bin_count)
    max_lag = int(max_delay / segment.duration * size)
    lags, delays = np.arange(-max_lag, max_lag + 1), set()
    for fit in list(basis.iterate_fits())[-2:]:
        residual = basis.target - compute_wavelet_strain(fit.wavelets, segment)
        series = fft.ifft(weighted * residual, size)
        delays.add(lags[np.abs(series[lags]).argmax()] * segment.duration / size)
    for delay in sorted(delays):
        shifted = weighted * np.exp(2j * np.pi * segment.frequencies * delay)
        yield TemplateOverlaps(complex(shifted @ basis.target), basis.vectors @ shifted)
