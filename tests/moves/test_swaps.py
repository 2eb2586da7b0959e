from dataclasses import dataclass, replace
from itertools import pairwise
from types import SimpleNamespace
from unittest.mock import Mock

import numpy as np
import pytest

from chirpsieve.models.joint.likelihood import compute_power, compute_reference_log_likelihood
from chirpsieve.models.joint.posterior import JointPosterior
from chirpsieve.models.joint.scan import initialize_tuning, run_scan
from chirpsieve.models.noise.spectrum import create_knot_grid
from chirpsieve.models.noise.state import (
    NO_LINES,
    NoisePrior,
    NoiseState,
    SpectrumPrior,
    SpectrumState,
)
from chirpsieve.models.registry import create_posterior
from chirpsieve.models.setup import Setup
from chirpsieve.moves.context import MoveContext
from chirpsieve.parallel.communicator import Communicator
from chirpsieve.sampler import tempering
from chirpsieve.sampler.chain import Chain
from chirpsieve.sampler.commands import SampleCommand
from chirpsieve.sampler.ladder import Ladder
from support import compute_psd_with_lines, create_config, create_empty_segment, draw_gaussian_noise

DIMENSION = 4


@dataclass(frozen=True)
class GaussianState:
    """A mock `JointState` whose residual is the parameter x."""

    parameters: dict
    weights = np.ones(DIMENSION)

    @property
    def residual_power(self):
        return self.parameters["x"] ** 2

    def update(self, changes):
        return GaussianState(changes)


def draw_tempered_gaussian(state, context):
    return {"x": context.rng.normal(0, context.beta**-0.5, DIMENSION)}


class GaussianPosterior:
    """A mock posterior whose move draws exactly from its target, so only swaps can bias it."""

    moves = (SimpleNamespace(apply=draw_tempered_gaussian),)

    def set_fiducial(self, fiducial, refinement):
        pass

    def evaluate_state(self, parameters, reference_power=None):
        return GaussianState(parameters)

    def compute_row(self, state):
        return {"chi2": state.residual_power.sum()}


def create_three_level_ladder():
    config = create_config(create_empty_segment(), sampler={"temperatures": 3})
    ladder = Ladder(0, range(3), Communicator(), config, setup=None, posterior=GaussianPosterior())
    start = {"x": np.ones(DIMENSION)}
    for level, beta in enumerate([1, 0.45, 0.2]):
        context = MoveContext(beta, np.random.default_rng(level))
        ladder.chains[level] = Chain(context, start, reference_state=start, fiducial=start)
    return ladder


def run_sweeps(ladder, sweeps, draw_stride=1):
    command = SampleCommand(
        refinement=0,
        in_warmup=False,
        sweeps=sweeps,
        sweeps_per_scan=1,
        row_stride=1,
        draw_stride=draw_stride,
    )
    return ladder.execute_command(command)


def test_skipping_hot_scans_preserves_the_target_for_any_command_boundaries(monkeypatch):
    monkeypatch.setattr("chirpsieve.sampler.ladder._HOT_BINS_PER_SCAN", 1)

    def sample_chi2(*boundaries):
        ladder = create_three_level_ladder()
        results = [run_sweeps(ladder, range(*x)) for x in pairwise(boundaries)]
        return [row["chi2"] for result in results for row in result.rows]

    chi2 = sample_chi2(0, 20_000)
    assert abs(np.mean(chi2) - DIMENSION) < 4 * np.sqrt(2 * DIMENSION / len(chi2))
    assert sample_chi2(0, 7, 50) == chi2[:50]
    monkeypatch.undo()
    assert sample_chi2(0, 50) != chi2[:50]


def test_swaps_preserve_the_target_of_the_cold_chain():
    result = run_sweeps(create_three_level_ladder(), range(20_000), draw_stride=10**6)
    chi2 = np.array([row["chi2"] for row in result.rows])
    assert abs(chi2.mean() - DIMENSION) < 4 * np.sqrt(2 * DIMENSION / chi2.size)
    assert 0.3 < result.statistics[0].swap_rate < 0.7
    assert result.statistics[0].round_trips > 100


def test_swap_log_likelihood_ratio_is_relative_to_the_reference_residual():
    segment, rng = create_empty_segment(notch=(59, 61)), np.random.default_rng(0)
    psd = compute_psd_with_lines(segment)
    weights = segment.compute_weights(psd)
    residual, reference = draw_gaussian_noise(rng, weights), draw_gaussian_noise(rng, weights)
    state = JointPosterior(replace(segment, strain=residual), {}, [], psd).evaluate_state({})
    log_ratio = tempering.compute_log_likelihood_ratio(state, compute_power(reference))
    expected = compute_reference_log_likelihood(segment, residual, psd)
    expected -= compute_reference_log_likelihood(segment, reference, psd)
    assert log_ratio == pytest.approx(expected)


def test_hot_spectrum_is_fitted_to_the_tempered_mix_of_residual_and_reference_power():
    segment = create_empty_segment(["H1"])
    segment, f = replace(segment, strain=segment.strain + 2), segment.frequencies
    grid = create_knot_grid(f[0], f[-1])
    prior = SpectrumPrior(np.array([grid, 0 * grid, 1 + 0 * grid]), 0.0, np.zeros((3, f.size)))
    priors = {"noise": NoisePrior({"H1": prior}, {"H1": np.ones(f.size)})}
    setup = Setup(np.ones((1, f.size)), priors, {})
    posterior = create_posterior(create_config(segment, models=["noise"]), segment, setup)
    sampler = posterior.moves[0].samplers["H1"]
    sampler.load_state = Mock(wraps=sampler.load_state)
    knots = sampler.spectrum.create_central_knots()
    parameters = {"noise": NoiseState({"H1": SpectrumState(knots, NO_LINES)})}
    context = MoveContext(0.25, np.random.default_rng(0))
    initialize_tuning(posterior, context, parameters)
    reference_power = np.full(segment.strain.shape, 8.0)
    run_scan(posterior, posterior.evaluate_state(parameters, reference_power), context)
    _, periodogram, _ = sampler.load_state.call_args.args
    assert periodogram * segment.duration / 2 == pytest.approx(0.25 * 4 + 0.75 * 8)


def test_temperature_spacing_grows_at_a_high_swap_rate_and_shrinks_at_a_low_one():
    betas = tempering.create_initial_betas(3)
    adapted_betas = tempering.adapt_betas(betas, np.array([0.9, 0.05]))
    spacing_ratios = np.diff(np.log(adapted_betas)) / np.diff(np.log(betas))
    assert spacing_ratios[0] > 1 > spacing_ratios[1]
