"""The settings that follow from the chirp mass, wherever the config omits them."""

import logging
import math
from typing import Any

import numpy as np

from chirpsieve.config.load import validate_config
from chirpsieve.config.models import TIME_WINDOW, BinaryConfig
from chirpsieve.config.schema import Config
from chirpsieve.data.inputs import InputReader
from chirpsieve.models.binary.blind_search import (
    choose_chirp_mass_range,
    choose_time_range,
    search_banks,
)
from chirpsieve.models.binary.nsbh import choose_nsbh_prior
from chirpsieve.models.initializer import DefaultsContext
from chirpsieve.models.joint.first_fit import create_setup
from chirpsieve.waveforms.approximant import TIDAL_APPROXIMANT
from chirpsieve.waveforms.formulas import (
    SOLAR_MASS_SECONDS,
    compute_chirp_time,
    compute_component_masses,
)

log = logging.getLogger(__name__)

# Values by section and key.
type Settings = dict[str, dict[str, Any]]

# In solar masses: the highest chirp mass of two neutron stars, and of a binary with enough cycles
# to reveal an extreme mass ratio.
_MAX_NEUTRON_STAR_CHIRP_MASS, _MAX_LIGHT_CHIRP_MASS = 1.85, 10.0
# Total mass times frequency. The default approximant fails if its lowest frequency is above 0.3.
_MAX_DIMENSIONLESS_FREQUENCY = 0.25
# In seconds. The longest holds two neutron stars from 23 Hz, below which little SNR is left.
_MIN_DURATION, _SEARCH_DURATION, _MAX_DURATION = 4, 16, 128


def get_max_duration(config: Config) -> float:
    """The longest segment (s) that resolving `config` may read, or 0 if it reads none."""
    if not _is_set(config, "segment", "duration"):
        return _MAX_DURATION
    return 0 if _is_set(config, "cbc", "chirp_mass") else config.segment.duration


def resolve_defaults(config: Config, context: DefaultsContext) -> Config:
    """`config` with a chirp-mass range, found through `context` if need be, and what follows."""
    found = _find_binary(config, context)
    chirp_mass = found["chirp_mass"]
    time_range = found.get("time_range", config.cbc.time_range)
    settings = {
        "cbc": found | _choose_prior(config.cbc, chirp_mass),
        "segment": {"sample_rate": _choose_sample_rate(config, chirp_mass[0])},
    }
    if not _is_set(config, "segment", "duration"):
        target = _choose_duration(config, chirp_mass[0], time_range[0])
        min_duration = _get_min_duration(config, time_range[0])
        available = context.reader.find_available_duration(config, min_duration)
        settings["segment"]["duration"] = min(target, available)
        if available < target:
            log.warning("The data allow a segment of %g s, not %g s", available, target)
    if chosen := _select_unset(config, settings):
        texts = [f"{name}.{key} = {x}" for name in chosen for key, x in chosen[name].items()]
        log.info("Automatic settings: %s", "; ".join(texts).translate(str.maketrans("()", "[]")))
    return _apply_settings(config, chosen)


def _find_binary(config: Config, context: DefaultsContext) -> dict[str, Any]:
    """`cbc.chirp_mass`, and `cbc.time_range` if a search for the chirp mass finds a binary."""
    if _is_set(config, "cbc", "chirp_mass"):
        return {"chirp_mass": config.cbc.chirp_mass}
    if context.resumed_config:
        return {"chirp_mass": context.resumed_config.cbc.chirp_mass}
    # Also without a search, so that `chirpsieve check` refuses whatever a search would.
    inputs = context.reader.prepare_inputs(_create_search_config(config, context.reader))
    if executor := context.executor:
        setup = create_setup(inputs, executor)
        if triggers := search_banks(inputs.config, inputs.segment, setup, executor, bank=None):
            return {
                "chirp_mass": choose_chirp_mass_range(triggers),
                "time_range": choose_time_range(inputs.config, inputs.segment, triggers[0]),
            }
        log.warning("The search finds no clear binary. If you know it, set cbc.chirp_mass")
    return {"chirp_mass": config.cbc.chirp_mass, "time_range": config.cbc.time_range}


def _choose_prior(given: BinaryConfig, chirp_mass: tuple[float, float]) -> dict[str, Any]:
    # About the range of a network at design sensitivity, at SNR 5.
    max_distance = min(20_000, 100 * round(9 * chirp_mass[1] ** (5 / 6)))
    prior: dict[str, Any] = {"luminosity_distance": (1, max_distance)}
    if given.approximant.endswith("NSBH"):
        return prior | choose_nsbh_prior(chirp_mass[1])
    if chirp_mass[1] < _MAX_NEUTRON_STAR_CHIRP_MASS:
        return prior | {"approximant": TIDAL_APPROXIMANT, "mass_ratio": (0.25, 1), "spin_max": 0.05}
    min_mass_ratio = 0.025 if chirp_mass[1] < _MAX_LIGHT_CHIRP_MASS else 0.05
    max_total_mass = _MAX_DIMENSIONLESS_FREQUENCY / (SOLAR_MASS_SECONDS * given.reference_frequency)
    eta = min((chirp_mass[1] / max_total_mass) ** (5 / 3), 0.2)
    min_mass_ratio = max(min_mass_ratio, round((1 - math.sqrt(1 - 4 * eta)) / (2 * eta) - 1, 3))
    approximant = BinaryConfig().approximant
    return prior | {"approximant": approximant, "mass_ratio": (min_mass_ratio, 1)}


def _choose_sample_rate(config: Config, min_chirp_mass: float) -> int:
    """A rate (Hz) that holds the lightest binary's merger, and any band that `config` asks for."""
    f_high = max(x.f_high or config.segment.f_high or 0 for x in config.detectors.values())
    rate = 4096 if min_chirp_mass < 3 else 2048 if min_chirp_mass < 20 else 1024
    return min(_round_up_to_power_of_two(max(rate, 2.01 * f_high)), 16_384)


def _choose_duration(config: Config, min_chirp_mass: float, earliest: float) -> int:
    """A duration (s) that holds the lightest binary from f_low, if it merges at `earliest` (s)."""
    segment = config.segment
    mass = compute_component_masses(min_chirp_mass, 1)[0]
    binary = {"mass_1": mass, "mass_2": mass, "spin_1z": 0.0, "spin_2z": 0.0}
    f_low = min(detector.f_low or segment.f_low for detector in config.detectors.values())
    inspiral = float(compute_chirp_time(np.array([f_low]), binary)[0])
    lead_time = segment.roll_off + max(inspiral, 0) - (earliest + TIME_WINDOW)
    duration = _round_up_to_power_of_two(max(segment.post_trigger + lead_time, _MIN_DURATION))
    return max(min(duration, _MAX_DURATION), _get_min_duration(config, earliest))


def _get_min_duration(config: Config, earliest: float) -> int:
    """The shortest segment (s) whose flat part holds a merger `earliest` s after the trigger."""
    needed = config.segment.post_trigger + config.segment.roll_off + TIME_WINDOW - earliest
    return _round_up_to_power_of_two(max(_MIN_DURATION, needed))


def _create_search_config(config: Config, reader: InputReader) -> Config:
    """`config` with a short segment at a low rate, which is enough to find the chirp mass."""
    min_duration = _get_min_duration(config, config.cbc.time_range[0])
    duration: float = max(_SEARCH_DURATION, min_duration)
    if _is_set(config, "segment", "duration"):
        duration = min(duration, config.segment.duration)
    settings: Settings = {"segment": {"sample_rate": _choose_sample_rate(config, math.inf)}}
    if config.injection and (config.injection.lambda_1 or config.injection.lambda_2):
        settings["cbc"] = {"approximant": TIDAL_APPROXIMANT}
    config = _apply_settings(config, _select_unset(config, settings))
    available = reader.find_available_duration(config, min_duration)
    return _apply_settings(config, {"segment": {"duration": min(duration, available)}})


def _is_set(config: Config, section: str, key: str) -> bool:
    return key in getattr(config, section).model_fields_set


def _select_unset(config: Config, settings: Settings) -> Settings:
    """Those `settings` that `config` omits."""
    unset = {
        section: {key: value for key, value in keys.items() if not _is_set(config, section, key)}
        for section, keys in settings.items()
    }
    return {section: keys for section, keys in unset.items() if keys}


def _apply_settings(config: Config, settings: Settings) -> Config:
    tree = config.model_dump(exclude_unset=True)
    return validate_config(tree | {name: tree.get(name, {}) | x for name, x in settings.items()})


def _round_up_to_power_of_two(value: float) -> int:
    return 2 ** max(0, math.ceil(math.log2(value)))
