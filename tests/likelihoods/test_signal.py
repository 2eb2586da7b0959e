"""The coherent signal model's fast likelihoods, against the reference likelihood."""

from dataclasses import replace

import numpy as np
import pytest

from chirpsieve.models.coherent.state import SignalState
from chirpsieve.models.glitch.state import BirthProposal, GlitchPrior, GlitchState
from chirpsieve.models.joint.scan import initialize_tuning, run_scan
from chirpsieve.models.registry import create_posterior
from chirpsieve.models.setup import Setup
from chirpsieve.models.wavelets.sampling import NO_PEAKS
from chirpsieve.models.wavelets.tiling import Tiling
from chirpsieve.moves.context import MoveContext
from priors import draw_angles, draw_wavelets
from signals import create_signal_prior
from support import compute_psd_with_lines, create_config, create_empty_segment, draw_gaussian_noise


def create_problem(rng, detectors):
    """Return a posterior and its true parameters.

    The signal and every glitch have overlapping wavelets, with SNRs up to 300.
    """
    segment = create_empty_segment(detectors, band=(16, 300), notch=(118, 122))
    segment.frequency_mask[0, :30] = False
    psd = compute_psd_with_lines(segment)
    config = create_config(segment, models=["signal", "glitch"])
    weights, angles = segment.compute_weights(psd), draw_angles(rng)

    def draw_overlapping_wavelets(detector_weights):
        wavelets = draw_wavelets(
            rng, segment, detector_weights, 10, 8, lambda r: 300 ** r.uniform()
        )
        wavelets[:, 0] = rng.normal(2, 0.01, len(wavelets))
        return wavelets

    glitches, births = {}, {}
    for index, name in enumerate(detectors):
        glitches[name] = draw_overlapping_wavelets(weights[index])
        tiling = Tiling(segment, index, config.glitch.q_max)
        births[name] = BirthProposal(tiling.rows, tiling.volumes, NO_PEAKS)
    truth = {
        "signal": SignalState(draw_overlapping_wavelets(weights[0]), angles),
        "glitch": GlitchState(glitches),
    }
    priors = {"signal": create_signal_prior(config, segment, psd), "glitch": GlitchPrior(births)}
    setup = Setup(psd, priors, {})
    state = create_posterior(config, segment, setup).evaluate_state(truth)
    data = sum(map(state.get_strain, truth)) + draw_gaussian_noise(rng, weights)
    return create_posterior(config, replace(segment, strain=data), setup), truth


@pytest.mark.parametrize("detectors", [("H1", "L1"), ("V1", "H1", "L1")])
def test_fast_likelihoods_match_reference(instruction_set, detectors):
    for seed in range(3):
        posterior, truth = create_problem(np.random.default_rng(seed), detectors)
        assert posterior.compute_likelihood_errors(truth) == pytest.approx([0] * 5, abs=5e-3)


def test_scan_recomputes_glitch_strain_after_transfer():
    rng = np.random.default_rng(1)
    posterior, truth = create_problem(rng, ("H1", "L1"))
    context = MoveContext(1e-3, rng)
    initialize_tuning(posterior, context, truth)
    # With the transfer last, no later glitch move can invalidate a stale strain.
    moves = {move.name: move for move in posterior.moves}
    posterior.moves = [moves[name] for name in ("glitch", "signal", "signal/transfers")]
    state = run_scan(posterior, posterior.evaluate_state(truth), context).end
    assert context.acceptance_counts["signal/transfers"][0, 1] > 0
    expected = posterior.evaluate_state(state.parameters)
    assert np.array_equal(state.residual_power, expected.residual_power)
