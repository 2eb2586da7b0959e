"""A spectrum's continuum."""

import numpy as np
from scipy.ndimage import gaussian_filter1d, median_filter

from chirpsieve_kernels.arrays import FloatArray


def compute_smooth_asd(frequencies: FloatArray, psd: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Remove the lines from `psd` (1/Hz), which is given at `frequencies` (Hz).

    Returns:
        Frequencies 0.25 Hz apart, and the ASD (1/sqrt(Hz)) at them.
    """
    grid = np.arange(frequencies[0], frequencies[-1], 0.25)
    levels = median_filter(np.interp(grid, frequencies, np.log(psd)), 25, mode="nearest")
    return grid, np.exp(gaussian_filter1d(levels, 4, mode="nearest") / 2)
