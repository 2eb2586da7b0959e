"""What the reversible-jump samplers of wavelets share: strain, move weights and cost."""

import numpy as np

from chirpsieve.data.segment import Segment
from chirpsieve_kernels.arrays import ComplexArray, FloatArray
from chirpsieve_kernels.wavelets import overlaps
from chirpsieve_kernels.wavelets.sampler import MOVE_NAMES

WAVELET_MOVE_WEIGHTS = dict(zip(MOVE_NAMES, (0.3, 0.15, 0.5, 0.03, 0.02, 0.0015), strict=True))
# Rows (t0, f0, Q) at which births aim, for a birth map that has only its cells.
NO_PEAKS: FloatArray = np.empty((0, 3))


def compute_wavelet_strain(wavelets: FloatArray, segment: Segment) -> ComplexArray:
    """The Fourier transform (strain / Hz) of the sum of `wavelets`, on the bins of `segment`."""
    return overlaps.compute_wavelet_strain(
        wavelets, segment.first_bin, segment.bin_count, segment.duration
    )


def estimate_step_cost(counts: FloatArray, snrs: FloatArray | float = 0) -> FloatArray:
    """The approximate microseconds of a step among `counts` wavelets whose sums have `snrs`."""
    hamiltonian = np.minimum(counts, 15) * counts * np.minimum(20 + snrs / 8, 128) / 3000
    return 1 + counts / 6 + hamiltonian
