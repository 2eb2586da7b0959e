"""Decomposition of a waveform into harmonics: the sums of its modes with equal |m|."""

from collections.abc import Callable, Sequence

import numpy as np

from chirpsieve_kernels.arrays import ComplexArray

# (l, m) pairs.
type Modes = tuple[tuple[int, int], ...]
# Maps a binary's parameters to (h+, hx).
type PolarizationGenerator = Callable[..., tuple[ComplexArray, ComplexArray]]
# Maps a binary's parameters to an array indexed by harmonic, polarisation and frequency.
type HarmonicGenerator = Callable[..., ComplexArray]

ZERO_IN_PLANE_SPINS = (0.0, 0.0, 0.0, 0.0)
PHENOM_X_MODES: dict[int, Modes] = {
    2: ((2, 2), (2, -2), (3, 2), (3, -2)),
    1: ((2, 1), (2, -1)),
    3: ((3, 3), (3, -3)),
    4: ((4, 4), (4, -4)),
}
# By approximant and |m|. LAL cannot list a model's modes, and may crash if asked for a missing one.
KNOWN_MODES: dict[str, dict[int, Modes]] = {
    "IMRPhenomXHM": PHENOM_X_MODES,
    "IMRPhenomXPHM": PHENOM_X_MODES,
    "IMRPhenomHM": {2: ((2, 2), (3, 2)), 1: ((2, 1),), 3: ((3, 3), (4, 3)), 4: ((4, 4),)},
}
# The |m| of the harmonics into which any other model with higher modes is decomposed.
FOURIER_ORDERS = (2, 1, 3, 4, 5)


def create_fourier_decomposition(generate: PolarizationGenerator) -> HarmonicGenerator:
    """Return a generator of the `FOURIER_ORDERS` harmonics of `generate`, which sum to it.

    They are the terms of a Fourier series in the orbital phase, so any model can be decomposed.
    """
    angles = 2 * np.pi * np.arange(len(FOURIER_ORDERS)) / len(FOURIER_ORDERS)
    transform = np.exp(-1j * np.outer(FOURIER_ORDERS, angles)) / angles.size

    def generate_harmonics(
        *binary: float, in_plane: Sequence[float] = ZERO_IN_PLANE_SPINS
    ) -> ComplexArray:
        *other_parameters, phase = binary
        # LAL's axes rotate with the orbit, so fixed spins counter-rotate in them.
        spins = np.outer(np.exp(-1j * angles), np.array(in_plane, dtype=float).view(complex))
        rotated_waveforms = [
            generate(*other_parameters, phase + angle, in_plane=row.view(float))
            for angle, row in zip(angles, spins, strict=True)
        ]
        return np.tensordot(transform, rotated_waveforms, 1)

    return generate_harmonics
