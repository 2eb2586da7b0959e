"""The segment's window, in the time domain."""

import numpy as np

from chirpsieve.data.segment import Segment
from chirpsieve.waveforms.formulas import compute_hann_ramp
from chirpsieve_kernels.arrays import FloatArray


def sample_window(segment: Segment, sample_count: int) -> FloatArray:
    """Return the Tukey window of `segment` at `sample_count` evenly spaced times."""
    return evaluate_window(segment, np.arange(sample_count) * segment.duration / sample_count)


def evaluate_window(segment: Segment, times: FloatArray) -> FloatArray:
    """Return the Tukey window of `segment` at `times` (s) from its start."""
    return compute_tukey_window(times, segment.duration, segment.roll_off)


def compute_tukey_window(times: FloatArray, duration: float, roll_off: float) -> FloatArray:
    """Return at `times` a window from 0 to `duration` with tapers of `roll_off`, all in seconds."""
    return compute_hann_ramp(np.minimum(times, duration - times) / roll_off)
