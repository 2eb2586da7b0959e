"""The priors that approximants of a neutron star and a black hole allow."""

import math
from typing import Any

from scipy.optimize import brentq

from chirpsieve.config.models import BinaryConfig
from chirpsieve.errors import InputError
from chirpsieve.waveforms.approximant import NSBH_APPROXIMANT
from chirpsieve.waveforms.formulas import compute_component_masses

# The domain of NSBH_APPROXIMANT: the neutron star's maximum mass (solar masses, in the detector
# frame) and tidal deformability, and the minimum mass ratio.
MAX_MASS_2, MAX_LAMBDA, MIN_MASS_RATIO = 3.0, 5000.0, 0.01
# The default maximum spins of the black hole and the neutron star.
_SPIN_MAX = (0.99, 0.05)
_DEFAULT_MIN_MASS_RATIO = 0.05


def choose_nsbh_prior(max_chirp_mass: float) -> dict[str, Any]:
    """Default `mass_ratio` and `spin_max`, valid up to `max_chirp_mass` (solar masses).

    The mass ratio is omitted if no neutron star gives so high a chirp mass.
    """
    prior: dict[str, Any] = {"spin_max": _SPIN_MAX}
    if (high := compute_max_mass_ratio(max_chirp_mass)) > MIN_MASS_RATIO:
        prior["mass_ratio"] = max(min(_DEFAULT_MIN_MASS_RATIO, high / 4), MIN_MASS_RATIO), high
    return prior


def compute_max_mass_ratio(chirp_mass: float) -> float:
    """The highest mass ratio with `MAX_MASS_2` at `chirp_mass` (solar masses), or 0 if none."""

    def compute_excess_mass(mass_ratio: float) -> float:
        return compute_component_masses(chirp_mass, mass_ratio)[1] - MAX_MASS_2

    if compute_excess_mass(1) <= 0:
        return 1.0
    if compute_excess_mass(MIN_MASS_RATIO) >= 0:
        return 0.0
    return math.floor(1000 * brentq(compute_excess_mass, MIN_MASS_RATIO, 1)) / 1000


def validate_nsbh_prior(settings: BinaryConfig, lambda_max: tuple[float, float]) -> None:
    """Raise InputError unless the approximant allows `settings` and each body's `lambda_max`."""
    name = settings.approximant
    if lambda_max[0]:
        raise InputError(
            f"cbc.lambda_max: the heavier body of {name} is a black hole, which has no tides; "
            f"give [0, {lambda_max[1]:g}]"
        )
    if name != NSBH_APPROXIMANT:
        return
    if lambda_max[1] > MAX_LAMBDA:
        raise InputError(f"cbc.lambda_max: {name} allows at most {MAX_LAMBDA:g}")
    if settings.mass_ratio[0] < MIN_MASS_RATIO:
        raise InputError(f"cbc.mass_ratio: {name} allows at least {MIN_MASS_RATIO:g}")
    mass_2 = compute_component_masses(settings.chirp_mass[1], settings.mass_ratio[1])[1]
    if mass_2 > MAX_MASS_2:
        high = compute_max_mass_ratio(settings.chirp_mass[1])
        advice = f", or that of cbc.mass_ratio to {high:g}" if high else ""
        raise InputError(
            f"cbc: {name} allows a neutron star of at most {MAX_MASS_2:g} solar masses, but the "
            f"prior reaches {mass_2:.3g}; lower the last value of cbc.chirp_mass{advice}"
        )
