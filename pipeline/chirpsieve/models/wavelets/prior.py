"""The prior of one detector's wavelets."""

import numpy as np

from chirpsieve.config.models import GlitchConfig
from chirpsieve.data.segment import Segment
from chirpsieve.errors import InputError
from chirpsieve_kernels.arrays import FloatArray
from chirpsieve_kernels.wavelets.overlaps import FrequencySeries
from chirpsieve_kernels.wavelets.prior import WaveletPrior

NO_WAVELETS: FloatArray = np.empty((0, 5))
MIN_Q = 0.1
# The mode of the prior on one wavelet's SNR.
SNR_PEAK = 5.0
# The approximate fall in ln prior for one more wavelet.
OCCAM_PENALTY = 14.0
# In seconds.
_MIN_TIME_RANGE = 0.05


def find_band_edges(segment: Segment, detector: int) -> FloatArray:
    """The ends (Hz) of each run of unmasked bins of the detector with index `detector`."""
    mask = segment.frequency_mask[detector]
    changes = np.flatnonzero(np.diff(mask, prepend=False, append=False))
    return (segment.first_bin + changes - 0.5) / segment.duration


def get_time_range(settings: GlitchConfig, segment: Segment) -> tuple[float, float]:
    """The range of t0 that `settings` allow, in seconds from the start of `segment`."""
    window, offset = settings.window or (-np.inf, np.inf), segment.trigger_offset
    first, last = np.clip(np.add(window, offset), 0, segment.duration).tolist()
    if last - first < _MIN_TIME_RANGE:
        raise InputError(
            f"glitch.window: should cover at least {_MIN_TIME_RANGE} s of the segment, which runs "
            f"from {-offset:.2f} to {segment.duration - offset:.2f} s after the trigger"
        )
    return first, last


def create_wavelet_prior(
    settings: GlitchConfig, segment: Segment, detector: int, weights: FloatArray
) -> WaveletPrior:
    """The prior that `settings` define for the detector of `segment` with index `detector`.

    SNRs are measured with `weights`, those of its reference PSD.
    """
    series = FrequencySeries(segment.first_bin, segment.bin_count, segment.duration).fill(weights)
    return WaveletPrior(
        series,
        find_band_edges(segment, detector),
        (MIN_Q, settings.q_max),
        SNR_PEAK,
        settings.max_wavelets,
        snr_max=settings.snr_max or np.inf,
        time_range=get_time_range(settings, segment),
    )
