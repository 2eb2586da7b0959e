"""Raises the limits of the wavelets' automatic prior that a glitch reaches."""

from collections.abc import Iterator

from chirpsieve.models.glitch.model import GlitchModel
from chirpsieve.models.revision import Revision, RevisionContext

# Scattered light needs this, and more would only slow the fit.
_SCATTERING_Q_MAX = 160.0
# A glitch needs it if the wavelets in the top quarter of the range of Q have this SNR, and this
# fraction of its squared SNR. A quarter of the weakest wavelets lie there by chance.
_MIN_HIGH_Q_SNR, _MIN_HIGH_Q_FRACTION = 12.0, 0.3
_MAX_WAVELETS = 2000


def propose_revisions(context: RevisionContext, model: GlitchModel) -> Iterator[Revision]:
    """Revisions of the prior of `model`, for the limits that the draws in `context` reach."""
    settings, states = context.config.glitch, [model.get_state(x) for x in context.draws]
    for name, prior in zip(model.segment.detectors, model.wavelet_priors, strict=True):
        fits = [state.wavelets[name] for state in states]
        needs_higher_q: list[bool] = []
        for rows in fits:
            squared_snrs = prior.compute_squared_snrs(rows)
            high_q = squared_snrs[rows[:, 2] > 0.75 * settings.q_max].sum()
            threshold = max(_MIN_HIGH_Q_SNR**2, _MIN_HIGH_Q_FRACTION * float(squared_snrs.sum()))
            needs_higher_q.append(bool(high_q > threshold))
        if sum(needs_higher_q) > len(fits) / 2 and settings.q_max < _SCATTERING_Q_MAX:
            reason = f"{name}'s wavelets pile up against the highest quality factor"
            yield Revision(reason, {"glitch.q_max": _SCATTERING_Q_MAX})
        if max(map(len, fits)) >= settings.max_wavelets:
            cap = min(2 * settings.max_wavelets, _MAX_WAVELETS)
            yield Revision(f"{name}'s wavelet count is at its cap", {"glitch.max_wavelets": cap})
