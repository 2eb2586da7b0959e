"""Closed-form expressions that need no waveform model."""

from collections.abc import Mapping

import lal
import numpy as np

from chirpsieve_kernels.arrays import FloatArray

SOLAR_MASS_SECONDS: float = lal.MTSUN_SI


def compute_component_masses(chirp_mass: float, mass_ratio: float) -> tuple[float, float]:
    """Return mass_1 and mass_2 in the unit of `chirp_mass`, for a `mass_ratio` of at most 1."""
    mass_1 = chirp_mass * (1 + mass_ratio) ** 0.2 / mass_ratio**0.6
    return mass_1, mass_1 * mass_ratio


def compute_chirp_time(frequencies: FloatArray, binary: Mapping[str, float]) -> FloatArray:
    """Return the 2.5PN time to merger (s) when the dominant mode is at `frequencies` (Hz).

    `binary` gives mass_1 and mass_2 (solar masses), spin_1z and spin_2z.
    """
    m1, m2 = binary["mass_1"], binary["mass_2"]
    total_mass, eta = m1 + m2, m1 * m2 / (m1 + m2) ** 2
    spin_orbit = sum(
        (113 * (mass / total_mass) ** 2 + 75 * eta) * spin / 12
        for mass, spin in ((m1, binary["spin_1z"]), (m2, binary["spin_2z"]))
    )
    coefficients = [
        (13 * eta / 3 - 7729 / 252) * np.pi,
        3058673 / 508032 + 5429 * eta / 504 + 617 * eta**2 / 72,
        8 / 5 * (spin_orbit - 4 * np.pi),
        743 / 252 + 11 * eta / 3,
        0,
        1,
    ]
    v = np.cbrt(np.pi * total_mass * SOLAR_MASS_SECONDS * frequencies)
    return 5 * total_mass * SOLAR_MASS_SECONDS / (256 * eta * v**8) * np.polyval(coefficients, v)


def compute_hann_ramp(x: FloatArray) -> FloatArray:
    """Return the rising half of a Hann window, which is 0 for `x` <= 0 and 1 for `x` >= 1."""
    return np.sin(np.pi / 2 * np.clip(x, 0, 1)) ** 2
