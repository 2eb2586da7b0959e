"""Estimates of the glitch, which is the sum of the subtracted models: its median, or one draw."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import fft

from chirpsieve.data.segment import Segment
from chirpsieve.data.strain import Strain
from chirpsieve.models.result import Result
from chirpsieve.models.smoothing import compute_smooth_asd
from chirpsieve.models.summary import ProtectedSpan, SubtractedSummary
from chirpsieve.moves.protocol import Parameters
from chirpsieve.products.model_summaries import get_subtracted_summaries
from chirpsieve.products.quantiles import compute_pointwise_quantiles
from chirpsieve.waveforms.formulas import compute_hann_ramp
from chirpsieve_kernels.arrays import ComplexArray, FloatArray

# In summary.json. Results of 0.2.0 lack it.
PROTECTED_SPANS_KEY = "protected_spans"
# Seconds of padding at each end of the segment, and the part of it over which the glitch tapers.
# The padding is part of result.h5's layout.
_PADDING, _TAPER_DURATION = 2, 1.0
# Hz below and above the band over which the subtraction falls to zero.
_LOWER_TRANSITION, _UPPER_TRANSITION = 2.0, 16.0
# Hz over which the band's edges are smoothed when the glitch's power is located in time.
_EDGE_WIDTH = 2 * _LOWER_TRANSITION


@dataclass(frozen=True)
class GlitchEstimate:
    """One detector's glitch, as a Fourier transform (strain / Hz) over the padded segment."""

    segment: Segment
    spectrum: ComplexArray

    @property
    def _frequencies(self) -> FloatArray:
        return np.arange(self.spectrum.size) / (self.segment.duration + 2 * _PADDING)

    def compute_series(self, strain: Strain) -> FloatArray:
        """The glitch at the sample times of `strain`; exactly zero beyond the taper."""
        duration = self.segment.duration + 2 * _PADDING
        first = strain.get_index(self.segment.start - _PADDING)
        count = round(duration * strain.rate)
        offset = (strain.start - self.segment.start) + _PADDING + first / strain.rate
        shift = np.exp(2j * np.pi * self._frequencies * offset)
        series = fft.irfft(self.spectrum * shift, count) * strain.rate
        t = offset + np.arange(count) / strain.rate
        from_edge = np.minimum(t, duration - t) - (_PADDING - _TAPER_DURATION)
        series *= compute_hann_ramp(from_edge / _TAPER_DURATION)
        glitch = np.zeros(strain.values.size)
        low, high = max(first, 0), min(first + count, glitch.size)
        if low < high:
            glitch[low:high] = series[low - first : high - first]
        return glitch

    def compute_snr(self, detector_index: int, psd: FloatArray) -> float:
        """The SNR in the band of `detector_index`, for `psd` (1/Hz) on the segment's bins."""
        f, mask = self._frequencies, self.segment.frequency_mask[detector_index]
        inverse_psd = np.interp(f, self.segment.frequencies, mask / psd, 0, 0)
        return math.sqrt(4 * f[1] * np.sum(inverse_psd * np.abs(self.spectrum) ** 2))

    def compute_power(self, detector_index: int, psd: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Times (s from the segment's start), and the approximate squared SNR at each.

        The lines and notches of `psd` (1/Hz) and the band edges of `detector_index` are smoothed,
        since they would spread a loud glitch over seconds.
        """
        f, band = self._frequencies, self.segment.band_slices[detector_index]
        in_band = self.segment.frequencies[band]
        gain = compute_hann_ramp(np.minimum(f - in_band[0], in_band[-1] - f) / _EDGE_WIDTH + 0.5)
        whitened = self.spectrum * gain / np.interp(f, *compute_smooth_asd(in_band, psd[band]))
        series = fft.ifft(whitened, fft.next_fast_len(f.size), norm="ortho")
        times = np.arange(series.size) / (f[1] * series.size) - _PADDING
        return times, 4 * f[1] * np.abs(series) ** 2


class Subtraction:
    """Estimates the glitch of `detector` in `segment`, from draws of the models of `summaries`.

    What they hold in `protected_spans` is left out.
    """

    def __init__(
        self,
        summaries: Sequence[SubtractedSummary[Any]],
        segment: Segment,
        detector: str,
        protected_spans: Sequence[ProtectedSpan] = (),
    ) -> None:
        self._protected_spans = protected_spans
        self._summaries, self._segment, self._detector = summaries, segment, detector
        self._band = segment.band_slices[segment.detectors.index(detector)]
        duration = segment.duration + 2 * _PADDING
        low, high = segment.frequencies[self._band][[0, -1]]
        f = np.arange(math.ceil((high + _UPPER_TRANSITION) * duration)) / duration
        self._frequencies = f
        # The fraction of the glitch that is subtracted at each frequency.
        self._gain = compute_hann_ramp((f - low) / _LOWER_TRANSITION + 1) * compute_hann_ramp(
            (high - f) / _UPPER_TRANSITION + 1
        )

    def compute_draw(self, draw: Parameters) -> GlitchEstimate:
        """The glitch of one `draw`."""
        return GlitchEstimate(self._segment, self._compute_spectrum(draw) * self._gain)

    def compute_median(self, draws: Sequence[Parameters], psd: FloatArray) -> GlitchEstimate:
        """The median of `draws`, taken after whitening by `psd` (1/Hz) and then recoloured.

        A median of unwhitened strain would add noise.
        """
        segment, f = self._segment, self._frequencies
        if np.mean([bool(self._list_subtracted_states(draw)) for draw in draws]) < 0.5:
            return GlitchEstimate(segment, np.zeros(f.size, dtype=complex))
        # Lines are removed, since the taper would truncate their ringing.
        asd = np.interp(f, *compute_smooth_asd(segment.frequencies[self._band], psd[self._band]))
        sample_count, whitening = fft.next_fast_len(3 * f.size, real=True), self._gain / asd

        def whiten_draw(draw: Parameters) -> FloatArray:
            spectrum = self._compute_spectrum(draw) * whitening
            return fft.irfft(spectrum.astype(np.complex64), sample_count)

        median = fft.rfft(compute_pointwise_quantiles(draws, whiten_draw, [0.5])[0])[: f.size] * asd
        # The median leaks slightly in frequency, so it is limited to the draws' band.
        return GlitchEstimate(segment, median * compute_hann_ramp(4 * self._gain))

    def _list_subtracted_states(self, draw: Parameters) -> list[tuple[SubtractedSummary[Any], Any]]:
        origin, states = self._segment.start, []
        for summary in self._summaries:
            state = draw[summary.name]
            for span in self._protected_spans:
                state = summary.exclude_span(state, span["start"] - origin, span["end"] - origin)
            if summary.is_present(state, self._detector):
                states.append((summary, state))
        return states

    def _compute_spectrum(self, draw: Parameters) -> ComplexArray:
        total = np.zeros(self._frequencies.size, dtype=complex)
        for summary, state in self._list_subtracted_states(draw):
            spectrum = summary.compute_padded_spectrum(
                state, self._segment, self._detector, _PADDING, total.size
            )
            total[: spectrum.size] += spectrum[: total.size]
        return total


def create_subtraction(result: Result, detector: str) -> Subtraction:
    """The estimator of the glitch of `detector` in `result`."""
    spans = result.summary.get(PROTECTED_SPANS_KEY, ())
    return Subtraction(get_subtracted_summaries(result), result.segment, detector, spans)


def get_median_glitch(result: Result, detector: str) -> GlitchEstimate:
    """The median glitch of `detector` that is stored in `result`."""
    return GlitchEstimate(result.segment, result.median_glitches[detector])


def compute_draw_glitch(result: Result, detector: str, draw: Parameters) -> GlitchEstimate:
    """The glitch of `detector` in `draw`, which is one of the draws of `result`."""
    return create_subtraction(result, detector).compute_draw(draw)


def get_complete_span(segment: Segment) -> tuple[float, float]:
    """The GPS span in which the subtraction is complete: the flat part of `segment`'s window."""
    return segment.start + segment.roll_off, segment.start + segment.duration - segment.roll_off
