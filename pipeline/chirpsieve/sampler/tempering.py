"""Swaps between adjacent temperatures, and the spacing of those temperatures.

A level samples prior x L(r | S)^beta L(r0 | S)^(1 - beta), with the reference residual r0 fixed, so
that the spectrum's posterior has the same width on every level.
"""

import math
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from chirpsieve.models.joint.state import JointState
from chirpsieve.moves.protocol import Parameters
from chirpsieve_kernels.arrays import FloatArray

_TARGET_SWAP_RATE = 0.35
# Between adjacent levels, in ln beta.
_INITIAL_SPACING, _MIN_SPACING, _MAX_SPACING = 0.3, 0.01, 1.0


@dataclass(frozen=True)
class SwapCandidate:
    """One chain's side of a swap. `uniform_draw` is from the chain's own random stream."""

    beta: float
    log_likelihood_ratio: float
    uniform_draw: float
    parameters: Parameters
    has_visited_hottest: bool


def compute_log_likelihood_ratio(state: JointState, reference_power: FloatArray) -> float:
    """ln L(r | S) - ln L(r0 | S) at `state`, given `reference_power` |r0|^2. Beta multiplies it."""
    return float(np.sum(state.weights * (reference_power - state.residual_power))) / 2


def compute_swap_probability(colder: SwapCandidate, hotter: SwapCandidate) -> float:
    """The acceptance probability of exchanging the states of `colder` and `hotter`."""
    difference = hotter.log_likelihood_ratio - colder.log_likelihood_ratio
    return math.exp(min(0.0, (colder.beta - hotter.beta) * difference))


def create_initial_betas(temperature_count: int) -> FloatArray:
    """A geometric ladder of `temperature_count` inverse temperatures, from 1 down."""
    return np.exp(-_INITIAL_SPACING * np.arange(temperature_count))


def adapt_betas(betas: FloatArray, swap_rates: FloatArray) -> FloatArray:
    """`betas`, respaced so that the `swap_rates` between them come nearer the target."""
    # If ln L is Gaussian, a spacing is proportional to this quantile of its swap rate.
    quantile = NormalDist().inv_cdf
    rates = np.clip(swap_rates, 0.01, 0.99)
    factors = [quantile(_TARGET_SWAP_RATE / 2) / quantile(rate / 2) for rate in rates]
    spacings = -np.diff(np.log(betas)) * np.clip(factors, 0.6, 1.4)
    return np.exp(-np.cumsum([0, *np.clip(spacings, _MIN_SPACING, _MAX_SPACING)]))
