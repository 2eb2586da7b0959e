"""Detailed balance of the coherent signal's moves, and of transfers to and from the glitches."""

from dataclasses import replace

import numpy as np
import pytest

from balance import assert_balanced, select_move, simulate_data
from chirpsieve.models.coherent.definition import create_moves
from chirpsieve.models.coherent.model import SignalModel
from chirpsieve.models.coherent.state import SignalState, SignalTuning
from chirpsieve.models.glitch.model import GlitchModel
from chirpsieve.models.glitch.state import GlitchPrior, GlitchState
from chirpsieve.models.joint.posterior import JointPosterior
from chirpsieve.models.joint.scan import run_scan
from chirpsieve.models.setup import Setup
from chirpsieve.models.wavelets.sampling import compute_wavelet_strain
from chirpsieve.moves.context import MoveContext
from chirpsieve_kernels.coherent import sky
from priors import draw_angles, draw_signal_snr, draw_wavelets
from signals import create_signal_prior
from support import create_config, create_empty_segment

# The segment is so small that wavelets overlap. The detectors are sensitive at different
# frequencies, so that the angles change the wavelets' SNRs.
SEGMENT = create_empty_segment(["H1", "L1", "V1"], duration=0.5, band=(16, 64))
SEGMENT.frequency_mask[1, :4] = False
F = SEGMENT.frequencies
PSD = np.array([(F / 35) ** 5, (F / 35) ** -5, 2 + 0 * F])
REFERENCE_WEIGHTS = SEGMENT.compute_weights(PSD)
WEIGHTS = REFERENCE_WEIGHTS * (0.02 + 0.03 * np.sin(F / 5) ** 2)
SIGNAL, GLITCH = {"q_max": 5, "max_wavelets": 3}, {"q_max": 8, "max_wavelets": 2}
BETAS = pytest.mark.parametrize("beta", [0, 0.6], ids=["prior", "posterior"])


def create_signal_posterior(has_glitches):
    """Return a posterior with only the signal's move and, if `has_glitches`, the transfer move."""
    names = ["signal", "glitch"] if has_glitches else ["signal"]
    config = create_config(SEGMENT, models=names, signal=SIGNAL, glitch=GLITCH)
    priors = {"signal": create_signal_prior(config, SEGMENT, PSD), "glitch": GlitchPrior({})}
    setup = Setup(PSD, priors, {})
    models = {"signal": SignalModel(config, SEGMENT, setup)}
    if has_glitches:
        models["glitch"] = GlitchModel(config, SEGMENT, setup)
    return JointPosterior(SEGMENT, models, create_moves(models["signal"], models), PSD)


def create_trial(posterior, apply_move, beta):
    """Return a trial of `apply_move(state, context)`, which returns the states that it changed."""
    model, glitch_model = posterior.models["signal"], posterior.models.get("glitch")

    def compute_glitch_strain(parameters):
        return glitch_model.compute_strain(parameters["glitch"]) if glitch_model else 0

    def compute_statistics(parameters, response, data):
        signal, glitch_strain = parameters["signal"], compute_glitch_strain(parameters)
        strains = [compute_wavelet_strain(row[None], SEGMENT) for row in signal.wavelets]
        powers = np.abs(np.reshape(strains, (-1, F.size))) ** 2
        squared_snrs = powers @ (REFERENCE_WEIGHTS * np.abs(response) ** 2).sum(axis=0)
        residual = data - response * sum(strains) - glitch_strain
        statistics = dict(
            zip(("longitude", "sin_dec", "psi", "ellipticity"), signal.angles, strict=True)
        )
        statistics |= {
            "misfit": np.sum(WEIGHTS * np.abs(residual) ** 2),
            "SNR": np.log(squared_snrs).mean() if strains else 0,
            "glitch SNR": np.sum(REFERENCE_WEIGHTS * np.abs(glitch_strain) ** 2),
            "Q": signal.wavelets[:, 2].mean() if strains else 0,
            "signal count": len(signal.wavelets),
        }
        statistics |= {f"gain {d}": abs(gain) for d, gain in enumerate(response[:, 0])}
        glitches = parameters["glitch"].wavelets if glitch_model else {}
        return statistics | {f"{name} count": len(rows) for name, rows in glitches.items()}

    def run_trial(rng):
        angles = draw_angles(rng)
        response = model.compute_reference_response(angles)
        network_weights = (REFERENCE_WEIGHTS * np.abs(response) ** 2).sum(axis=0)
        wavelets = draw_wavelets(rng, SEGMENT, network_weights, *SIGNAL.values(), draw_signal_snr)
        start = {"signal": SignalState(wavelets, angles)}
        if glitch_model:
            glitches = [draw_wavelets(rng, SEGMENT, x, *GLITCH.values()) for x in REFERENCE_WEIGHTS]
            start["glitch"] = GlitchState(dict(zip(SEGMENT.detectors, glitches, strict=True)))
        strain = response * compute_wavelet_strain(wavelets, SEGMENT) + compute_glitch_strain(start)
        data = simulate_data(rng, strain, WEIGHTS, beta)
        state = replace(
            posterior.evaluate_state(start), segment=replace(SEGMENT, strain=data), weights=WEIGHTS
        )
        context = MoveContext(beta, rng, {"signal": SignalTuning(np.array([60]))})
        end = start | apply_move(state, context)
        return (
            compute_statistics(start, response, data),
            compute_statistics(end, model.compute_reference_response(end["signal"].angles), data),
        )

    return run_trial


@BETAS
@pytest.mark.parametrize("name", sky.MOVE_NAMES)
def test_angle_move_preserves_target(name, beta):
    posterior = create_signal_posterior(has_glitches=False)
    (move,), sampler = posterior.moves, posterior.models["signal"].sky_sampler

    def apply_move(state, context):
        signal = state.parameters["signal"]
        move.load_sky(sampler, signal, state.segment.strain, WEIGHTS)
        sampler.run(context.rng, beta, 61, select_move(name, sky.MOVE_NAMES))
        return {"signal": replace(signal, angles=sampler.get_angles())}

    assert_balanced(create_trial(posterior, apply_move, beta), 800)


@BETAS
def test_transfer_preserves_target(beta):
    posterior = create_signal_posterior(has_glitches=True)
    _, move = posterior.moves

    def apply_move(state, context):
        move.load_state(state)
        move.sampler.run(context.rng, beta, 100, [1])
        *glitches, wavelets = move.sampler.get_wavelets()
        return {
            "signal": replace(state.parameters["signal"], wavelets=wavelets),
            "glitch": GlitchState(dict(zip(SEGMENT.detectors, glitches, strict=True))),
        }

    assert_balanced(create_trial(posterior, apply_move, beta), 1000)


@BETAS
def test_signal_move_then_transfer_preserves_target(beta):
    posterior = create_signal_posterior(has_glitches=True)

    def apply_moves(state, context):
        return run_scan(posterior, state, context).end.parameters

    assert_balanced(create_trial(posterior, apply_moves, beta), 600)
