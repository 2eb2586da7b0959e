"""Tests of whether a residual is Gaussian noise with a given PSD."""

from typing import Any

import numpy as np

from chirpsieve.data.segment import Segment
from chirpsieve.products.excess_power import measure_excess_power
from chirpsieve.products.normality import measure_normality
from chirpsieve_kernels.arrays import ComplexArray, FloatArray

# Each of the two tests fails below this p-value, so the false-alarm rate is 1% per detector.
MIN_P_VALUE = 0.005


def run_residual_tests(
    segment: Segment, residual: ComplexArray, psds: FloatArray, q_max: float
) -> dict[str, dict[str, Any]]:
    """The results of both tests, by detector name.

    Args:
        segment: Gives the window and the frequency mask.
        residual: Windowed Fourier transforms (strain / Hz), by detector and bin.
        psds: In 1/Hz, by detector and bin.
        q_max: The highest quality factor of the excess-power test.
    """
    results = {}
    for index, whitened in enumerate(residual * np.sqrt(segment.compute_weights(psds))):
        normality = measure_normality(segment, index, whitened)
        excess = measure_excess_power(segment, index, whitened, q_max)
        results[segment.detectors[index]] = {
            "gaussian": min(normality["p_value"], excess["p_value"]) >= MIN_P_VALUE,
            "whitened_variance": normality["bands"][0]["variance"],
            "loudest_snr": excess.pop("snr"),
            "excess_power": excess,
            "anderson_darling": normality,
        }
    return results
