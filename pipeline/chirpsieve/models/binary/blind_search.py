"""Finds the chirp mass and the merger time near a trigger, where the config does not give them."""

import logging
import math
from functools import partial

import numpy as np

from chirpsieve.config.models import TIME_WINDOW, BinaryConfig
from chirpsieve.config.schema import Config
from chirpsieve.data.segment import Segment
from chirpsieve.models.binary.search import TemplateSearch, Trigger
from chirpsieve.models.binary.search_data import create_bases
from chirpsieve.models.binary.space import BinarySpace
from chirpsieve.models.binary.state import CHIRP_MASS, TIME
from chirpsieve.models.setup import Setup
from chirpsieve.parallel.executor import Executor
from chirpsieve.rng import Stream, create_rng
from chirpsieve.waveforms.approximant import ALIGNED_APPROXIMANT

log = logging.getLogger(__name__)

type Range = tuple[float, float]

# Searched separately, since each needs its own density of templates.
_TEMPLATE_BANKS = tuple(
    BinaryConfig(
        approximant=ALIGNED_APPROXIMANT, chirp_mass=masses, mass_ratio=(q_min, 1), spin_max=spin
    )
    for masses, q_min, spin in [
        ((0.9, 1.8), 0.4, 0.05),
        ((1.8, 3.5), 0.125, 0.5),
        ((3.5, 8), 0.04, 0.8),
        ((8, 20), 0.125, 0.99),
        ((20, 60), 0.125, 0.99),
        ((60, 300), 0.125, 0.99),
    ]
)
# The first banks take most of the time, so they are searched last, and only if need be.
_DENSE_BANK_COUNT = 2
_CLEAR_SIGNIFICANCE, _MIN_COINCIDENT_SNR = 15.0, 5.0
# In ln L above a bank's expected score in noise. In noise, the best bank reaches about 5.
_DETECTION_THRESHOLD = 8.0
# The range also covers triggers that are less significant than the best by at most this.
_RIVAL_MARGIN = 5.0
# In solar masses. From here up all binaries fit the shortest segment, so including them is free.
_HEAVY_CHIRP_MASS = 25.0


def get_search_range(config: Config) -> Range:
    """The merger times to search for `config`, in seconds after the trigger.

    They reach TIME_WINDOW beyond `cbc.search_window`, but stay that far from the window's taper.
    """
    segment, settings = config.segment, config.cbc
    margin, reach = segment.roll_off + TIME_WINDOW, settings.search_window + TIME_WINDOW
    earliest = -min(reach, segment.duration - segment.post_trigger - margin)
    latest = min(reach, segment.post_trigger - margin)
    return min(earliest, -TIME_WINDOW), max(latest, TIME_WINDOW)


def search_banks(
    config: Config, segment: Segment, setup: Setup, executor: Executor, bank: BinaryConfig | None
) -> list[Trigger]:
    """The significant triggers in `segment`, the best first.

    Args:
        config: Gives the times to search and the seed.
        segment: The conditioned data.
        setup: The first fit of those data.
        executor: Runs one task for each template bank.
        bank: An aligned-spin prior to search. By default, all masses are searched.
    """
    is_given = "time_range" in config.cbc.model_fields_set
    changes = {"time_range": config.cbc.time_range if is_given else get_search_range(config)}
    banks = [x.model_copy(update=changes) for x in ([bank] if bank else _TEMPLATE_BANKS)]
    search_bank = partial(_search_bank, segment, setup, config.sampler.seed)
    tasks = [partial(search_bank, *item) for item in enumerate(banks)]
    triggers: list[Trigger] = []
    for stage in (tasks[_DENSE_BANK_COUNT:], tasks[:_DENSE_BANK_COUNT]):
        if stage and not (triggers and _excludes_light_binary(triggers[0])):
            triggers += [trigger for result in executor(stage) for trigger in result]
            triggers.sort(key=lambda trigger: -trigger.significance)
    for trigger in triggers[:5]:
        log.debug("Trigger: %s", _describe_trigger(trigger, segment))
    if detections := list(filter(_is_detection, triggers)):
        log.info("The search finds %s", _describe_trigger(detections[0], segment))
    return detections


def choose_chirp_mass_range(triggers: list[Trigger]) -> Range:
    """A range (solar masses) that holds the posterior of the best of `triggers`, and its rivals."""
    best, bounds = triggers[0], []
    for trigger in triggers:
        is_simultaneous = abs(trigger.source[TIME] - best.source[TIME]) < TIME_WINDOW
        is_rival = trigger.significance > best.significance - _RIVAL_MARGIN
        # Wavelets can outscore an aligned template on a signal that the full waveform fits.
        if is_simultaneous and (is_rival or trigger.coincident_snr > best.coincident_snr):
            mass = trigger.source[CHIRP_MASS]
            # The error in ln(chirp mass) falls with the number of cycles in the band, and with the
            # SNR until the templates' mismatch dominates. Only a low bound makes the run slower.
            margin = min(0.015 * (mass / 1.2) ** (5 / 3), 1)
            scale = np.clip(10 / math.sqrt(trigger.squared_snr), 0.5, 1)
            bounds += [mass * math.exp(-scale * margin), mass * math.exp(margin)]
    return float(f"{min(*bounds, _HEAVY_CHIRP_MASS):.4g}"), float(f"{max(bounds):.4g}")


def choose_time_range(config: Config, segment: Segment, trigger: Trigger) -> Range:
    """The prior on the merger time (s after the trigger) for `trigger` in `segment`."""
    earliest, latest = get_search_range(config)
    offset = trigger.source[TIME] - segment.trigger_offset
    center = round(float(np.clip(offset, earliest + TIME_WINDOW, latest - TIME_WINDOW)), 2)
    return round(center - TIME_WINDOW, 2), round(center + TIME_WINDOW, 2)


def _is_coincident(trigger: Trigger) -> bool:
    return trigger.squared_snrs.size > 1 and trigger.coincident_snr > _MIN_COINCIDENT_SNR


def _is_detection(trigger: Trigger) -> bool:
    # One wavelet per detector fits a heavy binary well, which leaves it little significance.
    return trigger.significance > (0 if _is_coincident(trigger) else _DETECTION_THRESHOLD)


def _excludes_light_binary(trigger: Trigger) -> bool:
    """Whether `trigger` is neither noise, nor a glitch, nor a partial fit of a light binary.

    Such a fit is strongest in the lightest bank that was searched.
    """
    return bool(
        trigger.significance > _CLEAR_SIGNIFICANCE
        and _is_coincident(trigger)
        and trigger.source[CHIRP_MASS] > _TEMPLATE_BANKS[_DENSE_BANK_COUNT].chirp_mass[1]
    )


def _search_bank(
    segment: Segment, setup: Setup, seed: int, index: int, settings: BinaryConfig
) -> list[Trigger]:
    space = BinarySpace(settings, segment)
    bases = create_bases(segment, setup, (space.lower_bounds[TIME], space.upper_bounds[TIME]))
    search = TemplateSearch(space, segment.compute_weights(setup.reference_psd), bases)
    return search.find_triggers(create_rng(seed, Stream.SEARCH, index))


def _describe_trigger(trigger: Trigger, segment: Segment) -> str:
    return (
        f"a chirp mass of {trigger.source[CHIRP_MASS]:.4g} at "
        f"{trigger.source[TIME] - segment.trigger_offset:+.2f} s, with SNR "
        f"{math.sqrt(trigger.squared_snr):.1f} and significance {trigger.significance:.1f}"
    )
