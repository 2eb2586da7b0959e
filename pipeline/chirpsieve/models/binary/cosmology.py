"""Redshifts, source-frame masses and the source-frame distance prior."""

from collections.abc import Mapping
from functools import cache
from typing import Any

import lal
import numpy as np
from scipy.interpolate import CubicSpline

from chirpsieve_kernels.arrays import FloatArray

# The flat cosmology of the LIGO-Virgo-KAGRA catalogues, under bilby's name for it.
COSMOLOGY = "Planck15_LAL"
_LITTLE_H, _OMEGA_MATTER = 0.679, 0.3065
# In Mpc. It is within the table of redshifts, which ends at 1000.
MAX_DISTANCE = 1e7
_HUBBLE_DISTANCE = lal.C_SI / (1e5 * _LITTLE_H)


def compute_source_frame(samples: np.ndarray | Mapping[str, Any]) -> dict[str, FloatArray]:
    """The redshift and the source-frame masses (solar masses) of each of `samples`."""
    redshifts, distances = _tabulate_distances()
    redshift = np.exp(
        np.interp(np.log(samples["luminosity_distance"]), np.log(distances), np.log(redshifts))
    )
    masses = ("chirp_mass", "mass_1", "mass_2")
    return {"redshift": redshift} | {f"{m}_source": samples[m] / (1 + redshift) for m in masses}


def compute_log_source_frame_weights(distances: FloatArray) -> FloatArray:
    """ln of the source-frame prior over the Euclidean one, at luminosity `distances` (Mpc).

    That prior is uniform in comoving volume and source-frame time, so its density in the redshift
    is (dV/dz) / (1 + z). The ratio tends to 1 at small distances.
    """
    z, nodes = _tabulate_distances()
    expansion_rate = np.sqrt(_OMEGA_MATTER * (1 + z) ** 3 + 1 - _OMEGA_MATTER)
    # d(luminosity distance) / d(comoving distance)
    slope = 1 + z + nodes / (1 + z) * expansion_rate / _HUBBLE_DISTANCE
    spline = CubicSpline(np.log(nodes), -np.log((1 + z) ** 3 * slope))
    return spline(np.log(np.clip(distances, nodes[0], nodes[-1])))


@cache
def _tabulate_distances() -> tuple[FloatArray, FloatArray]:
    """A grid of redshifts, and their luminosity distances (Mpc)."""
    # LAL has no inverse of its distance, and importing astropy.cosmology takes 0.55 s.
    cosmology = lal.CreateCosmologicalParameters(
        _LITTLE_H, _OMEGA_MATTER, 1 - _OMEGA_MATTER, -1, 0, 0
    )
    redshifts = np.geomspace(1e-7, 1e3, 1000)
    return redshifts, np.array([lal.LuminosityDistance(cosmology, z) for z in redshifts])
