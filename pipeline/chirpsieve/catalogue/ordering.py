"""Orders the queue longest first, so that no long event runs alone at the end of a job."""

import math
from collections.abc import Sequence

import numpy as np

from chirpsieve.catalogue.event import Event
from chirpsieve.config.schema import Config
from chirpsieve.data.open_data.cache import Cache
from chirpsieve.errors import InputError
from chirpsieve.waveforms.formulas import compute_chirp_time, compute_component_masses

# Segment durations (s): the part added to the chirp time, and the default if no mass is known.
_BASE_DURATION, _DEFAULT_DURATION = 4.0, 8.0


def sort_longest_first(events: Sequence[Event]) -> list[Event]:
    """Sort `events` by decreasing estimated CPU time. Invalid events come first, to fail early."""
    return sorted(events, key=_estimate_cost, reverse=True)


def _estimate_cost(event: Event) -> float:
    """Return a value roughly proportional to the CPU time of `event`."""
    try:
        config = event.validate_offline()
    except InputError:
        return math.inf
    duration = _estimate_duration(event, config)
    return duration * len(config.detectors) * config.sampler.effective_samples


def _estimate_duration(event: Event, config: Config) -> float:
    if "duration" in config.segment.model_fields_set:
        return config.segment.duration
    cache = Cache.from_config(config.gwosc, event.config_directory)
    cached_chirp_mass = cache.get_cached_chirp_mass(event.name)
    if "chirp_mass" in config.cbc.model_fields_set:
        masses = compute_component_masses(config.cbc.chirp_mass[0], 1)
    elif config.injection:
        masses = config.injection.mass_1, config.injection.mass_2
    elif cached_chirp_mass:
        masses = compute_component_masses(cached_chirp_mass, 1)
    else:
        return _DEFAULT_DURATION
    binary = {"mass_1": masses[0], "mass_2": masses[1], "spin_1z": 0.0, "spin_2z": 0.0}
    chirp_time = float(compute_chirp_time(np.array([config.segment.f_low]), binary)[0])
    return _BASE_DURATION + max(0.0, chirp_time)
