"""The binary's parameters as the products show them: their labels, and the derived ones."""

from collections.abc import Mapping
from typing import Any

import numpy as np

# Masses are in the detector frame unless the name says otherwise.
PARAMETER_LABELS = {
    "chirp_mass": "Chirp mass (M☉)",
    "mass_ratio": "Mass ratio",
    "mass_1": "Heavier mass (M☉)",
    "mass_2": "Lighter mass (M☉)",
    "chi_eff": "Effective spin",
    "chi_p": "Precessing spin",
    "lambda_tilde": "Tidal Λ̃",
    "luminosity_distance": "Distance (Mpc)",
    "theta_jn": "Inclination (rad)",
    "geocent_time": "Merger time (GPS)",
    "redshift": "Redshift",
    "chirp_mass_source": "Source-frame chirp mass (M☉)",
    "mass_1_source": "Source-frame heavier mass (M☉)",
    "mass_2_source": "Source-frame lighter mass (M☉)",
}


def compute_derived_parameters(binary: np.ndarray | Mapping[str, Any]) -> dict[str, Any]:
    """The chirp mass, mass ratio, chi_eff and lambda_tilde, from the components of `binary`."""
    m1, m2, lambda_1, lambda_2 = (binary[x] for x in ("mass_1", "mass_2", "lambda_1", "lambda_2"))
    total_mass = m1 + m2
    tides = (m1 + 12 * m2) * m1**4 * lambda_1 + (m2 + 12 * m1) * m2**4 * lambda_2
    return {
        "chirp_mass": (m1 * m2) ** 0.6 / total_mass**0.2,
        "mass_ratio": m2 / m1,
        "chi_eff": (m1 * binary["spin_1z"] + m2 * binary["spin_2z"]) / total_mass,
        "lambda_tilde": 16 / 13 * tides / total_mass**5,
    }
