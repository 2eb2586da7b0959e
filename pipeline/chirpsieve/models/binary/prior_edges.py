"""Flags on posteriors that an edge of the binary's prior truncates."""

from collections.abc import Iterator

import numpy as np
from scipy.special import xlogy

from chirpsieve.models.binary import nsbh
from chirpsieve.models.binary.space import BinarySpace
from chirpsieve.models.summary import Flag
from chirpsieve.waveforms.approximant import NSBH_APPROXIMANT
from chirpsieve_kernels.arrays import FloatArray

# Limits on `compute_edge_fraction`, which is 0.095 for a flat posterior and 0.155 for a Gaussian
# truncated at its peak. Spins and tides are often unconstrained, so a flat posterior passes.
_TRUNCATED_LIMIT, _RISING_LIMIT = 0.05, 0.14
_PHYSICAL_SPIN = 0.99

_TRIGGER_ADVICE = "move trigger_time towards it, or check that there is a signal"
# For each parameter: its limit, and the advice at its lower and at its upper edge.
_EDGE_CHECKS = {
    x: (_TRUNCATED_LIMIT, f"lower the first value of cbc.{x}", f"raise the last value of cbc.{x}")
    for x in ("chirp_mass", "mass_ratio", "luminosity_distance")
} | {
    "spin_1z": (_RISING_LIMIT, "raise cbc.spin_max", "raise cbc.spin_max"),
    "spin_2z": (_RISING_LIMIT, "raise cbc.spin_max", "raise cbc.spin_max"),
    "a_1": (_RISING_LIMIT, "", "raise cbc.spin_max"),
    "a_2": (_RISING_LIMIT, "", "raise cbc.spin_max"),
    "lambda_1": (_RISING_LIMIT, "", "raise cbc.lambda_max"),
    "lambda_2": (_RISING_LIMIT, "", "raise cbc.lambda_max"),
    "geocent_time": (_TRUNCATED_LIMIT, _TRIGGER_ADVICE, _TRIGGER_ADVICE),
}


def compute_edge_fraction(samples: FloatArray, edge: float) -> float:
    """The fraction of `samples` in the nearest tenth of the span from `edge` that holds 95%.

    It is zero for a posterior that vanishes before `edge`.
    """
    distances = np.abs(samples - edge)
    tenth = np.quantile(distances, 0.95) / 10
    return float(np.mean(distances <= tenth)) if distances.min() <= tenth / 4 else 0.0


def find_prior_edge_flags(samples: np.ndarray, space: BinarySpace) -> Iterator[Flag]:
    """Flags on the columns of `samples` that accumulate at an unphysical bound of `space`."""
    lower, upper = (space.convert_to_named(x) for x in (space.lower_bounds, space.upper_bounds))
    # With precession, the prior bounds the spins' magnitudes.
    lower |= {"a_1": 0.0, "a_2": 0.0}
    upper |= {"a_1": space.spin_max[0], "a_2": space.spin_max[1]}
    unbounded = ("spin_1z", "spin_2z") if space.is_precessing else ("a_1", "a_2")
    for name, (limit, *advice_by_side) in _EDGE_CHECKS.items():
        if name in unbounded:
            continue
        edges = lower[name], upper[name]
        for side, edge, advice in zip(("lower", "upper"), edges, advice_by_side, strict=True):
            if edges[0] == edges[1] or _is_physical(name, edge) or _ends_domain(name, edge, space):
                continue
            if space.has_projected_spins and name in ("spin_1z", "spin_2z"):
                # This prior vanishes at its edges, so the limit applies where it is uniform.
                fraction = compute_edge_fraction(_flatten_projected_spins(samples[name] / edge), 1)
            else:
                fraction = compute_edge_fraction(samples[name], edge)
            if fraction > limit:
                message = f"{name} piles up against its prior's {side} edge, {edge:.13g}"
                yield Flag("prior_edge", name, message, advice)


def _flatten_projected_spins(spins: FloatArray) -> FloatArray:
    """`spins`, in units of their bound, mapped so that the projected prior is uniform."""
    return spins - xlogy(spins, np.abs(spins))


def _ends_domain(name: str, edge: float, space: BinarySpace) -> bool:
    """Whether the approximant of `space` allows the parameter `name` no further than `edge`."""
    limits = ("lambda_2", nsbh.MAX_LAMBDA), ("mass_ratio", nsbh.MIN_MASS_RATIO)
    return space.approximant.name == NSBH_APPROXIMANT and (name, edge) in limits


def _is_physical(name: str, edge: float) -> bool:
    if name.startswith(("spin", "a_")) and abs(edge) >= _PHYSICAL_SPIN:
        return True
    return edge == 0 or (name, edge) == ("mass_ratio", 1)
