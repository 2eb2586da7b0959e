"""Matched filters with aligned-spin (2, 2) templates, at the merger times that a prior allows."""

import numpy as np
from scipy import fft

from chirpsieve.models.binary.space import BinarySpace
from chirpsieve.models.binary.state import CHIRP_MASS, INTRINSIC, TIME
from chirpsieve.waveforms.formulas import SOLAR_MASS_SECONDS, compute_chirp_time, compute_hann_ramp
from chirpsieve_kernels.arrays import ComplexArray, FloatArray

# The filters keep the bins that hold this fraction of an inspiral's squared SNR.
_RETAINED_SNR_FRACTION = 0.97
# The lightest template may start where it has reached this fraction.
_OMITTED_SNR_FRACTION = 0.02
# In solar masses. Truncation leaks noise to the band's lower edge, where heavier templates lie.
_MAX_TRUNCATED_CHIRP_MASS = 20.0
# In seconds: the data that are kept after the latest merger.
_POST_MERGER_DURATION = 0.25
# In seconds. Earlier than this, even neutron stars have little SNR.
_MAX_TEMPLATE_DURATION = 64
# In seconds. A wider window of merger times needs longer FFTs, so it gets shorter templates.
_WIDE_WINDOW, _WIDE_WINDOW_TEMPLATE_DURATION = 0.5, 16
# Adjacent bins are summed before the inverse FFT, as long as the latest and the earliest time
# dephase them by at most this many cycles.
_MAX_GROUP_DEPHASING = 0.05


class MatchedFilter:
    """Filters for the binaries in `space`, under `weights` (by detector and bin).

    Attributes:
        time_step: The spacing (s) of the filters' output without oversampling.
    """

    def __init__(self, space: BinarySpace, weights: FloatArray) -> None:
        self._space, self._full_weights, segment = space, weights, space.segment
        self._half_width = space.widths[TIME] / 2
        cumulative = np.cumsum(weights.sum(axis=0) * segment.frequencies ** (-7 / 3))
        first_bin = np.searchsorted(cumulative, [_OMITTED_SNR_FRACTION * cumulative[-1]])
        lightest = space.convert_to_named(space.lower_bounds)
        inspiral = max(compute_chirp_time(segment.frequencies[first_bin], lightest)[0], 0)
        later_duration = self._half_width + _POST_MERGER_DURATION
        needed = inspiral + segment.roll_off + self._half_width + later_duration
        if space.upper_bounds[CHIRP_MASS] > _MAX_TRUNCATED_CHIRP_MASS:
            needed = _MAX_TEMPLATE_DURATION
        elif 2 * self._half_width > _WIDE_WINDOW:
            needed = min(needed, _WIDE_WINDOW_TEMPLATE_DURATION)
        # Templates that fill only part of the segment need only one bin in `stride`.
        self._stride = stride = max(1, int(segment.duration / min(needed, _MAX_TEMPLATE_DURATION)))
        duration, lead_time = segment.duration / stride, space.merger_offset
        if stride > 1:
            lead_time = min(lead_time, duration - later_duration)
        self._later_fraction = (duration - lead_time) / duration
        self._template_duration = lead_time - self._half_width
        self._group_size = max(1, int(duration * _MAX_GROUP_DEPHASING / self._half_width + 1e-6))
        retained_bins = np.searchsorted(cumulative, _RETAINED_SNR_FRACTION * cumulative[-1])
        group_count = max(4, retained_bins // (self._group_size * stride))
        self._band = slice(0, group_count * self._group_size * stride)
        self._frequencies = segment.frequencies[self._band][::stride]
        self._weights = weights[:, self._band].reshape(len(weights), -1, stride).sum(axis=2)
        self._waveform = space.create_face_on_waveform(self._frequencies)
        self._fft_size = fft.next_fast_len(2 * group_count)
        self.time_step = duration / self._group_size / self._fft_size

    def get_times(self, oversampling: int = 1) -> FloatArray:
        """The output's merger times (s from the segment's start), at `oversampling`."""
        lags = self._get_lags(oversampling)
        return self._space.merger_offset + 0.999 * lags * self.time_step / oversampling

    def prepare_data(self, detector: int, strains: ComplexArray) -> ComplexArray:
        """Rows of `strains` (1/Hz) in the detector with index `detector`, for `filter_data`."""
        frequencies = self._space.segment.frequencies[self._band]
        shift = np.exp(2j * np.pi * frequencies * self._space.merger_offset)
        data = strains[:, self._band] * (self._full_weights[detector, self._band] * shift)
        data = _truncate_in_time(data, self._stride, self._later_fraction)
        return data.reshape(len(strains), -1, self._group_size).transpose(1, 0, 2).copy()

    def compute_templates(self, source: FloatArray) -> ComplexArray:
        """For each detector, the conjugate template of `source` at unit norm, for `filter_data`."""
        chirp_times = compute_chirp_time(self._frequencies, self._space.convert_to_named(source))
        roll_off = self._space.segment.roll_off
        taper = compute_hann_ramp((self._template_duration - chirp_times) / roll_off)
        template = self._waveform(*source[INTRINSIC]) * taper
        norms = np.sqrt(self._weights @ np.abs(template) ** 2)
        templates = np.outer(1 / np.where(norms > 0, norms, 1), template.conj())
        return templates.reshape(len(norms), -1, self._group_size)

    def filter_data(
        self, data: ComplexArray, template: ComplexArray, oversampling: int = 1
    ) -> ComplexArray:
        """The complex SNR of `template` in each row of `data`, at `get_times(oversampling)`.

        Its phase at each time has an offset that all rows share.
        """
        products = np.einsum("grk,gk->rg", data, template)
        series = fft.ifft(products, oversampling * self._fft_size, norm="forward")
        return series[:, self._get_lags(oversampling)]

    def compute_mass_resolution(self) -> float:
        """The change in (chirp mass)^(-5/3) that dephases the lightest template by 0.5 rad."""
        f, lightest = self._frequencies, self._space.convert_to_named(self._space.lower_bounds)
        in_segment = compute_chirp_time(f, lightest) < self._template_duration
        density = self._weights.sum(axis=0) * f ** (-7 / 3) * (in_segment + 1e-9)
        phase = 3 / 128 * (np.pi * SOLAR_MASS_SECONDS * f) ** (-5 / 3)
        detrended = phase - np.polyval(np.polyfit(f, phase, 1, w=np.sqrt(density)), f)
        return 0.5 / np.sqrt(np.average(detrended**2, weights=density))

    def _get_lags(self, oversampling: int) -> np.ndarray:
        max_lag = oversampling * int(self._half_width / self.time_step)
        return np.arange(-max_lag, max_lag + 1)


def _truncate_in_time(spectra: ComplexArray, stride: int, later_fraction: float) -> ComplexArray:
    """`spectra` of series cut to 1 / `stride` of their length, `later_fraction` of it after t = 0.

    For templates inside the cut, sums over the remaining bins equal sums over all bins.
    """
    if stride == 1:
        return spectra
    count = spectra.shape[1] // stride
    later_count = int(later_fraction * count)
    return stride * fft.fft(fft.ifft(spectra)[:, np.r_[:later_count, later_count - count : 0]])
