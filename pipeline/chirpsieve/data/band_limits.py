"""Narrows an automatic band to the valid range of a detector's strain, PSD file and envelope."""

from collections.abc import Callable
from dataclasses import dataclass

from chirpsieve.config.schema import Config
from chirpsieve.data.passband import Passband
from chirpsieve.errors import InputError

# A calibration envelope may move an automatic edge by at most this factor. A shorter envelope is
# more likely the wrong file than a reason to discard data.
_MAX_ENVELOPE_FACTOR = 1.25


@dataclass(frozen=True)
class BandLimits:
    """The frequencies at which one detector's inputs are valid.

    Attributes:
        passband: The strain's passband.
        spectrum_range: The valid range (Hz) of the PSD or ASD file, if there is one.
        envelope_range: The range (Hz) of the calibration envelope, if one is used.
    """

    passband: Passband
    spectrum_range: tuple[float, float] | None
    envelope_range: tuple[float, float] | None


def narrow_band(
    config: Config,
    name: str,
    band: tuple[float, float],
    limits: BandLimits,
    log_warning: Callable[[str], None],
) -> tuple[float, float]:
    """Return `band` (Hz) with its automatic edges moved inside `limits`.

    InputError is raised if an edge that the user set is outside the passband. Whether the files
    cover such an edge is checked when they are interpolated.

    Args:
        config: The settings before any band is resolved.
        name: The detector's name.
        band: Its given or default f_low and f_high.
        limits: The valid ranges of its inputs.
        log_warning: Receives a message for each edge that is moved.
    """
    f_low, f_high = band
    low_key, high_key = (_find_given_key(config, name, edge) for edge in ("f_low", "f_high"))
    analyzed_low, analyzed_high = _exclude_edge_notches(band, config.segment.notches)
    passband = limits.passband
    is_low_filtered = analyzed_low < passband.min_f_low
    is_high_filtered = analyzed_high > passband.max_f_high
    extent = [f"above {passband.low:g} Hz"] if is_low_filtered else []
    extent += [f"below {passband.high:g} Hz"] if is_high_filtered else []
    filter_text = f"the strain is filtered, with a passband {' and '.join(extent)}"
    conflicts, remedies = [], []
    if is_low_filtered and low_key:
        conflicts.append(f"{low_key} is {f_low:g} Hz")
        remedies.append(f"detectors.{name}.f_low to {passband.low:g} or more")
    if is_high_filtered and high_key:
        conflicts.append(f"{high_key} is {f_high:g} Hz")
        remedies.append(f"detectors.{name}.f_high to {passband.high:g} or less")
    if conflicts:
        raise InputError(
            f"detectors.{name}.strain: {filter_text}, but {' and '.join(conflicts)}. "
            f"Use unfiltered strain, or set {' and '.join(remedies)}"
        )
    # Candidate edges (Hz), each with its reason.
    lows, highs = [(f_low, "")], [(f_high, "")]
    if is_low_filtered:
        lows.append((passband.low, filter_text))
    if is_high_filtered:
        highs.append((passband.high, filter_text))
    if limits.spectrum_range:
        low, high = limits.spectrum_range
        kind = "psd" if config.detectors[name].psd else "asd"
        reason = f"detectors.{name}.{kind} is valid from {low:g} to {high:g} Hz"
        if analyzed_low < low:
            lows.append((low, reason))
        if analyzed_high > high:
            highs.append((high, reason))
    if limits.envelope_range:
        low, high = limits.envelope_range
        reason = f"detectors.{name}.calibration covers {low:g} to {high:g} Hz"
        if low <= _MAX_ENVELOPE_FACTOR * max(lows)[0]:
            lows.append((low, reason))
        if high >= min(highs)[0] / _MAX_ENVELOPE_FACTOR:
            highs.append((high, reason))
    new_low, low_reason = lows[0] if low_key else max(lows, key=lambda x: x[0])
    new_high, high_reason = highs[0] if high_key else min(highs, key=lambda x: x[0])
    if new_low >= new_high:
        reasons = "; ".join(dict.fromkeys(filter(None, (low_reason, high_reason))))
        raise InputError(
            f"detectors.{name}: nothing is left of the band from {f_low:g} to {f_high:g} Hz: "
            f"{reasons}"
        )
    if low_reason:
        log_warning(f"{name}: f_low is raised to {new_low:g} Hz, because {low_reason}")
    if high_reason:
        log_warning(f"{name}: f_high is lowered to {new_high:g} Hz, because {high_reason}")
    return new_low, new_high


def _find_given_key(config: Config, name: str, edge: str) -> str | None:
    """Return the key that sets `edge` (f_low or f_high) of the detector `name`, or None."""
    sections = {f"detectors.{name}": config.detectors[name], "segment": config.segment}
    for prefix, section in sections.items():
        if edge in section.model_fields_set and getattr(section, edge) is not None:
            return f"{prefix}.{edge}"
    return None


def _exclude_edge_notches(
    band: tuple[float, float], notches: list[tuple[float, float]]
) -> tuple[float, float]:
    """Return `band` (Hz) without any `notches` (Hz) that cover its ends."""
    f_low, f_high = band
    for low, high in sorted(notches):
        if low <= f_low <= high:
            f_low = high
    for low, high in sorted(notches, key=lambda notch: -notch[1]):
        if low <= f_high <= high:
            f_high = low
    return f_low, f_high
