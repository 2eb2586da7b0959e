"""The coherent transients that the glitch wavelets hold in most draws."""

from collections.abc import Sequence

from chirpsieve.models.glitch.model import GlitchModel
from chirpsieve.models.joint.posterior import JointPosterior
from chirpsieve.models.wavelets.coherence import (
    CoherentTransient,
    find_coherent_transients,
    merge_transients,
)
from chirpsieve.moves.protocol import Parameters


def find_coherent_power(
    posterior: JointPosterior, draws: Sequence[Parameters], min_fraction: float
) -> list[CoherentTransient]:
    """The transients that more than `min_fraction` of `draws` have, in time order.

    The fiducial states of `posterior` must suit the draws.
    """
    model, by_draw = posterior.models[GlitchModel.name], []
    assert isinstance(model, GlitchModel)
    for draw in draws:
        wavelets = model.list_wavelets(model.get_state(draw))
        if any(map(len, wavelets)):
            state = posterior.evaluate_state(draw)
            strain = state.compute_residual(keep=[model.name])
            by_draw.append(find_coherent_transients(model.segment, strain, state.weights, wavelets))
    return [
        transient
        for transient in merge_transients([x for found in by_draw for x in found])
        if sum(any(map(transient.overlaps, found)) for found in by_draw) > min_fraction * len(draws)
    ]
