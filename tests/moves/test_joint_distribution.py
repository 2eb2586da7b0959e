"""Geweke's test: alternately simulate data and step, and the state must remain a prior draw.

With several models, this detects a stale residual or a wrong temperature between their moves.
"""

from dataclasses import replace

import numpy as np
import pytest

from balance import MAX_Z_SCORE, assert_balanced, measure_imbalance, simulate_data
from chirpsieve.models.binary.state import BinaryState, CalibrationPrior
from chirpsieve.models.glitch.state import BirthProposal, GlitchPrior, GlitchState
from chirpsieve.models.joint.scan import adapt_moves, run_scan
from chirpsieve.models.noise.spectrum import create_knot_grid
from chirpsieve.models.noise.state import NoisePrior, NoiseState, SpectrumPrior
from chirpsieve.models.registry import create_posterior
from chirpsieve.models.setup import Setup
from chirpsieve.models.wavelets.prior import NO_WAVELETS
from chirpsieve.models.wavelets.sampling import NO_PEAKS
from chirpsieve.models.wavelets.tiling import Tiling
from chirpsieve.moves.context import MoveContext
from chirpsieve.parallel.communicator import Communicator
from chirpsieve.sampler.chain import Chain
from chirpsieve.sampler.commands import SampleCommand
from chirpsieve.sampler.ladder import Ladder
from chirpsieve.waveforms.approximant import compute_design_psd
from priors import draw_binary, draw_spectrum, draw_wavelets
from support import create_config, create_empty_segment

Q_MAX, MAX_WAVELETS = 8, 2
CBC = {
    "approximant": "IMRPhenomXAS",
    "chirp_mass": [40, 70],
    "mass_ratio": [0.4, 1],
    "luminosity_distance": [2500, 8000],
}
NO_GLITCH = GlitchState({"H1": NO_WAVELETS})


def create_setup(segment):
    f, tiling = segment.frequencies, Tiling(segment, 0, Q_MAX)
    psd, grid = compute_design_psd("H1", f), create_knot_grid(f[0], f[-1])
    # Far from the prior, so that a birth's Hastings ratio matters.
    cell_weights = tiling.volumes * np.geomspace(1, 1e-3, tiling.volumes.size)
    spectrum_prior = SpectrumPrior(
        knot_table=np.array([grid, 0 * grid, 0.4 + 0 * grid]),
        wide_fraction=0.0,
        curves=np.array([np.log(psd), 0 * f, 0 * f]),
    )
    priors = {
        "cbc": CalibrationPrior({}),
        "glitch": GlitchPrior({"H1": BirthProposal(tiling.rows, cell_weights, NO_PEAKS)}),
        "noise": NoisePrior({"H1": spectrum_prior}, {"H1": np.ones(f.size)}),
    }
    return Setup(psd[None], priors, {})


def draw_parameters(rng, posterior):
    """Draw the state of each model of `posterior` from its prior."""
    models, segment, parameters = posterior.models, posterior.segment, {}
    if "cbc" in models:
        parameters["cbc"] = BinaryState(draw_binary(rng, models["cbc"].space))
    if "glitch" in models:
        weights = segment.compute_weights(posterior.reference_psd)[0]
        wavelets = draw_wavelets(rng, segment, weights, Q_MAX, MAX_WAVELETS)
        parameters["glitch"] = GlitchState({"H1": wavelets})
    if "noise" in models:
        spectrum = draw_spectrum(rng, models["noise"].spectra["H1"], 1)
        parameters["noise"] = NoiseState({"H1": spectrum})
    return parameters


def create_problem(models, beta):
    """Return a small posterior of `models`, and a context at `beta` that is adapted to it."""
    segment = create_empty_segment(["H1"], duration=0.5, band=(32, 96), post=0.15)
    # With a negligible taper, the bins are independent, as the likelihood assumes.
    segment = replace(segment, roll_off=1e-6)
    config = create_config(
        segment,
        models=models,
        cbc=CBC,
        glitch={"q_max": Q_MAX, "max_wavelets": MAX_WAVELETS},
        noise={"max_knots": 36, "max_lines": 1},
    )
    posterior = create_posterior(config, segment, create_setup(segment))
    context = MoveContext(beta, np.random.default_rng(1))
    history = [draw_parameters(context.rng, posterior) for _ in range(100)]
    posterior.set_fiducial(history[0], refinement=3)
    traces = {
        name: np.array([model.extract_trace(parameters[name]) for parameters in history])
        for name, model in posterior.models.items()
    }
    adapt_moves(posterior, context, traces)
    return posterior, context


def resimulate_data(rng, posterior, parameters, beta=1.0):
    """Overwrite the strain of `posterior` with data simulated at `parameters` and `beta`."""
    truth = posterior.evaluate_state(parameters)
    signal = sum(map(truth.get_strain, posterior.strain_models))
    posterior.segment.strain[:] = simulate_data(rng, signal, truth.weights, beta)


def compute_statistics(posterior, state):
    row = posterior.compute_row(state) | {"misfit": np.sum(state.weights * state.residual_power)}
    wavelets = state.parameters.get("glitch", NO_GLITCH).wavelets["H1"]
    row["Q"] = np.sum(wavelets[:, 2] - Q_MAX / 2)
    return row | {"geocent_time": row.get("geocent_time", 0) - posterior.segment.trigger_time}


def create_trial(models, beta, scan_count, sampler_beta=None):
    posterior, context = create_problem(models, sampler_beta or beta)
    reference_power = np.zeros(posterior.segment.strain.shape)

    def run_trial(rng):
        context.rng, parameters, before = rng, draw_parameters(rng, posterior), None
        for _ in range(scan_count):
            resimulate_data(rng, posterior, parameters, beta)
            start = posterior.evaluate_state(parameters, reference_power)
            before = before or compute_statistics(posterior, start)
            end = run_scan(posterior, start, context, sweep_count=2).end
            parameters = end.parameters
        return before, compute_statistics(posterior, end)

    return run_trial


@pytest.mark.parametrize("model", ["cbc", "glitch", "noise"])
def test_single_model_preserves_the_joint_distribution(model):
    assert_balanced(create_trial([model], 1.0, scan_count=4), 800)


@pytest.mark.parametrize(
    ("models", "beta"), [(["cbc", "glitch", "noise"], 1.0), (["cbc", "glitch"], 0.4)]
)
def test_gibbs_scan_preserves_its_target(models, beta):
    assert_balanced(create_trial(models, beta, scan_count=1), 2000)


def test_swaps_preserve_the_joint_distribution():
    posterior, adapted = create_problem(["glitch", "noise"], 1.0)
    config = create_config(posterior.segment, sampler={"temperatures": 2})
    ladder = Ladder(0, range(2), Communicator(), config, setup=None, posterior=posterior)
    command = SampleCommand(
        refinement=0,
        in_warmup=False,
        sweeps=range(1),
        sweeps_per_scan=1,
        row_stride=1,
        draw_stride=1,
    )

    def run_trial(rng):
        parameters = draw_parameters(rng, posterior)
        resimulate_data(rng, posterior, parameters)
        # As in a run, the reference state may depend on the data but not on the chains' states.
        reference_state = parameters | {"glitch": NO_GLITCH}
        reference_power = posterior.evaluate_state(reference_state).residual_power
        cold = hot = posterior.evaluate_state(parameters, reference_power)
        contexts = [MoveContext(beta, rng, adapted.tuning) for beta in (1.0, 0.4)]
        # The hot target cannot be sampled directly, so its chain needs a burn-in.
        for _ in range(6):
            hot = run_scan(posterior, hot, contexts[1]).end
        for level, state in enumerate((cold, hot)):
            ladder.chains[level] = Chain(
                contexts[level], state.parameters, reference_state, fiducial=reference_state
            )
        ladder.execute_command(command)
        end = posterior.evaluate_state(ladder.chains[0].parameters)
        return compute_statistics(posterior, cold), compute_statistics(posterior, end)

    assert_balanced(run_trial, 1000)


def test_balance_test_detects_a_wrong_temperature():
    run_trial = create_trial(["cbc", "glitch"], 0.4, scan_count=1, sampler_beta=0.55)
    (_, z_score), _ = measure_imbalance(run_trial, 500)
    assert z_score > MAX_Z_SCORE
