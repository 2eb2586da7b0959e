"""The reference likelihood, against which every fast one is checked."""

import numpy as np

from chirpsieve.data.segment import Segment
from chirpsieve_kernels.arrays import ComplexArray, FloatArray


def compute_power(strain: ComplexArray) -> FloatArray:
    """The squared modulus of `strain`."""
    return strain.real**2 + strain.imag**2


def compute_reference_log_likelihood(
    segment: Segment, residual: ComplexArray, psd: FloatArray
) -> float:
    """The Whittle likelihood, -sum(2 |r|^2 / (T S) + w^2 ln S), over the unmasked bins.

    Args:
        segment: Gives the duration T, the window's mean square w^2 and the frequency mask.
        residual: r (strain / Hz), by detector and bin.
        psd: S (1/Hz), by detector and bin.
    """
    r, s = residual[segment.frequency_mask], psd[segment.frequency_mask]
    terms = 2 * np.abs(r) ** 2 / (segment.duration * s) + segment.window_power * np.log(s)
    return -float(np.sum(terms))
