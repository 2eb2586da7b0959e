"""Moves the bounds of the binary's automatic prior that truncate the posterior."""

import math
from collections.abc import Iterator

import numpy as np

from chirpsieve.config.models import TIME_WINDOW
from chirpsieve.models.binary.blind_search import choose_time_range, get_search_range, search_banks
from chirpsieve.models.binary.prior_edges import compute_edge_fraction, find_prior_edge_flags
from chirpsieve.models.binary.space import BinarySpace
from chirpsieve.models.binary.state import LAMBDA_1, LAMBDA_2, TIME
from chirpsieve.models.revision import Revision, RevisionContext

# Below this median network SNR there may be no signal, and the posterior then fills any prior.
_MIN_SNR = 6.0
# The widest automatic ranges: solar masses, mass ratio and Mpc.
_LIMITS = {"chirp_mass": (0.5, 1000), "mass_ratio": (0.01, 1), "luminosity_distance": (0.1, 50_000)}
# The collaboration's high-spin prior for neutron stars, and the largest automatic tidal bound.
_HIGH_SPIN, _MAX_LAMBDA = 0.4, 20_000
_DERIVED_FROM_CHIRP_MASS = (
    "cbc.approximant",
    "cbc.mass_ratio",
    "cbc.luminosity_distance",
    "cbc.spin_max",
    "cbc.lambda_max",
    "segment.duration",
    "segment.sample_rate",
)


def propose_revisions(context: RevisionContext) -> Iterator[Revision]:
    """A revision for each bound that the samples in `context` reach, or else for the time."""
    segment, samples = context.posterior.segment, context.samples
    space = BinarySpace(context.config.cbc, segment)
    if samples is None:
        yield from _center_time_range(context, space)
        return
    snrs = np.linalg.norm([samples[f"{name}_optimal_snr"] for name in segment.detectors], axis=0)
    if np.median(snrs) < _MIN_SNR or not context.ladders_agree:
        return
    for flag in find_prior_edge_flags(samples, space):
        name = flag.subject
        if name in _LIMITS:
            bounds = _widen_range(name, getattr(space.settings, name), samples[name])
            derived_keys = _DERIVED_FROM_CHIRP_MASS if name == "chirp_mass" else ()
            yield Revision(flag.message, {f"cbc.{name}": bounds}, derived_keys)
        elif name == "geocent_time":
            offset = float(np.median(samples[name])) - segment.trigger_time
            yield Revision(flag.message, {"cbc.time_range": _extend_time_range(context, offset)})
        elif name.startswith("lambda"):
            bounds = np.minimum(2 * space.upper_bounds[[LAMBDA_1, LAMBDA_2]], _MAX_LAMBDA).tolist()
            yield Revision(flag.message, {"cbc.lambda_max": bounds})
        elif min(space.spin_max) < _HIGH_SPIN:
            bounds = np.maximum(space.spin_max, _HIGH_SPIN).tolist()
            yield Revision(flag.message, {"cbc.spin_max": bounds})


def _center_time_range(context: RevisionContext, space: BinarySpace) -> Iterator[Revision]:
    """With a given chirp mass, no search has looked for the time yet."""
    config, segment = context.config, space.segment
    if "time_range" in config.cbc.model_fields_set or not config.cbc.search_window:
        return
    bank = space.aligned_space.settings
    if triggers := search_banks(config, segment, context.setup, context.executor, bank):
        offset = triggers[0].source[TIME] - segment.trigger_offset
        if abs(offset) > TIME_WINDOW / 2:
            time_range = choose_time_range(config, segment, triggers[0])
            reason = f"the binary merges {offset:+.2f} s from the trigger"
            yield Revision(reason, {"cbc.time_range": time_range}, ["segment.duration"])


def _widen_range(name: str, bounds: tuple[float, float], samples: np.ndarray) -> list[float]:
    """`bounds`, with the one that more `samples` reach moved out by a factor of at most 2."""
    low, high = bounds
    factor, limits = min(2, high / low), _LIMITS[name]
    at_low, at_high = (compute_edge_fraction(samples, edge) for edge in bounds)
    if at_low >= at_high or high >= limits[1]:
        low = min(low, max(low / factor, limits[0]))
    else:
        high = min(high * factor, limits[1])
    return [float(f"{low:.4g}"), float(f"{high:.4g}")]


def _extend_time_range(context: RevisionContext, offset: float) -> list[float]:
    """The time prior, extended on the side of `offset` (s after the trigger) within the search."""
    (low, high), (earliest, latest) = (
        context.config.cbc.time_range,
        get_search_range(context.config),
    )
    if offset < (low + high) / 2:
        return [max(round(low - TIME_WINDOW, 2), math.ceil(100 * earliest) / 100), high]
    return [low, min(round(high + TIME_WINDOW, 2), math.floor(100 * latest) / 100)]
