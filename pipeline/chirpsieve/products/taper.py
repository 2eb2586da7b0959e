"""The part of a glitch that lies in the window's taper, where its subtraction is incomplete."""

from collections.abc import Iterator

import numpy as np

from chirpsieve.models.registry import get_definitions
from chirpsieve.models.revision import Revision, RevisionContext
from chirpsieve.models.summary import SubtractedSummary
from chirpsieve.products.subtraction import GlitchEstimate, Subtraction
from chirpsieve_kernels.arrays import FloatArray

MAX_SNR_IN_TAPER = 3.0
# The seconds that one revision adds to one end of the segment.
_EXTENSION = 2


def compute_taper_snrs(
    glitch: GlitchEstimate, detector_index: int, psd: FloatArray
) -> dict[str, float]:
    """The SNR of `glitch` "before" and "after" the window's flat part, under `psd` (1/Hz).

    `detector_index` gives the band.
    """
    segment, (times, power) = glitch.segment, glitch.compute_power(detector_index, psd)
    outside = {
        "before": times < segment.roll_off,
        "after": times > segment.duration - segment.roll_off,
    }
    return {side: float(np.sqrt(power[mask].sum())) for side, mask in outside.items()}


def propose_longer_segment(context: RevisionContext) -> Iterator[Revision]:
    """A revision that extends each end of the segment which most draws in `context` reach."""
    definitions = get_definitions(context.config.models).values()
    summaries = [x.summary for x in definitions if isinstance(x.summary, SubtractedSummary)]
    segment, settings, sides = context.posterior.segment, context.config.segment, {}
    for index, name in enumerate(segment.detectors if summaries else ()):
        subtraction, psd = Subtraction(summaries, segment, name), context.setup.reference_psd[index]
        snrs = [compute_taper_snrs(subtraction.compute_draw(x), index, psd) for x in context.draws]
        for side in snrs[0]:
            if np.quantile([x[side] for x in snrs], 0.5, method="lower") > MAX_SNR_IN_TAPER:
                sides[side] = name
    if sides:
        changes = {"segment.duration": settings.duration + _EXTENSION * len(sides)}
        if "after" in sides:
            changes["segment.post_trigger"] = settings.post_trigger + _EXTENSION
        names = " and ".join(dict.fromkeys(sides.values()))
        yield Revision(f"a glitch in {names} reaches the window's taper", changes)
