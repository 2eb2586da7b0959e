"""Detailed balance of the moves of a precessing or higher-mode binary, and of the calibration."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from balance import assert_balanced, select_move, simulate_data
from binaries import create_binary_posterior, draw_precessing_binary
from chirpsieve.models.binary import harmonic_move
from chirpsieve.models.binary.state import CHIRP_MASS, COS_IOTA, IN_PLANE_1, TIME, BinaryState
from chirpsieve.models.joint.scan import adapt_moves
from chirpsieve.moves.context import MoveContext
from chirpsieve_kernels.binary.harmonic_sampler import MOVE_NAMES, WAVEFORM_MOVE_NAMES
from support import create_empty_segment

RANGES = {"chirp_mass": [30, 45], "mass_ratio": [0.2, 1], "luminosity_distance": [2000, 7000]}
BETAS = pytest.mark.parametrize("beta", [0, 0.7], ids=["prior", "posterior"])
ALL_MOVE_WEIGHTS = [1 if name in WAVEFORM_MOVE_NAMES else 8 for name in MOVE_NAMES]


def create_problem(approximant, detectors=("H1", "L1", "V1"), calibration_tables=(), **ranges):
    """Return a small posterior of one binary, with `ranges` overriding RANGES."""
    segment = create_empty_segment(detectors, duration=2.0, band=(36, 60))
    cbc = RANGES | ranges | {"approximant": approximant}
    return create_binary_posterior(segment, cbc, calibration_tables)


def fit_tuning(posterior, refinement):
    """Set a fiducial binary at `refinement`, and return the tuning of `posterior` by move name."""
    space, rng = posterior.models["cbc"].space, np.random.default_rng(1)
    posterior.set_fiducial({"cbc": BinaryState(draw_precessing_binary(rng, space))}, refinement)
    # The history differs from the prior, so that a missing Hastings ratio is detected.
    history = np.array([draw_precessing_binary(rng, space) for _ in range(900)])
    history = history[np.argsort(history[:, CHIRP_MASS] + 9 * history[:, IN_PLANE_1])]
    context = MoveContext(0.1, rng)
    adapt_moves(posterior, context, {"cbc": rng.permutation(history[:450])})
    return context.tuning


def compute_source_statistics(space, source):
    return space.convert_to_named(source) | {
        "geocent_time": source[TIME],
        "|cos theta_jn|": abs(source[COS_IOTA]),
    }


class SurrogateProblem:
    """A `posterior` whose surrogate is refined enough to serve as the exact likelihood."""

    def __init__(self, posterior):
        self.model = posterior.models["cbc"]
        self.tuning = fit_tuning(posterior, refinement=6)["cbc"]

    def create_trial(self, move_weights, beta, step_count):
        """Return a trial of the first-stage sampler alone."""
        space, likelihood = self.model.space, self.model.likelihood
        weights, sampler = self.model.reference_weights, likelihood.create_sampler(self.tuning)

        def compute_statistics(source):
            ratio = sampler.get_log_likelihood_ratio()
            return compute_source_statistics(space, source) | {"ln L": ratio}

        def run_trial(rng):
            source = draw_precessing_binary(rng, space)
            signal = likelihood.compute_strain(source) if beta else 0
            likelihood.surrogate.set_data(simulate_data(rng, signal, weights, beta), weights)
            assert sampler.load_state(source)
            before = compute_statistics(source)
            sampler.run(rng, beta, step_count, move_weights)
            return before, compute_statistics(sampler.get_parameters())

        return run_trial


@cache
def get_surrogate_problem(approximant):
    return SurrogateProblem(create_problem(approximant))


@BETAS
@pytest.mark.parametrize("move", WAVEFORM_MOVE_NAMES)
def test_waveform_parameter_move_preserves_target(move, beta):
    # IMRPhenomXP has one harmonic, so it is the cheapest test of the in-plane spin proposals.
    problem = get_surrogate_problem("IMRPhenomXP")
    # Under the prior, an even number of reflections returns to the start.
    step_count = 9 if move == "edge_on" else 10
    assert_balanced(problem.create_trial(select_move(move, MOVE_NAMES), beta, step_count), 700)


@BETAS
@pytest.mark.parametrize("move", [m for m in MOVE_NAMES if m not in WAVEFORM_MOVE_NAMES])
def test_move_without_waveform_call_preserves_target(move, beta):
    problem = get_surrogate_problem("IMRPhenomXHM")
    assert_balanced(problem.create_trial(select_move(move, MOVE_NAMES), beta, 100), 500)


def test_a_loud_precessing_binary_passes_through_edge_on():
    problem, rng = get_surrogate_problem("IMRPhenomXP"), np.random.default_rng(0)
    model, source = problem.model, draw_precessing_binary(rng, problem.model.space)
    source[COS_IOTA], weights = 0.001, model.reference_weights
    signal = model.likelihood.compute_strain(source)
    weights = weights * 100**2 / np.sum(weights * np.abs(signal) ** 2)
    model.likelihood.surrogate.set_data(signal, weights)
    sampler, expected = model.likelihood.create_sampler(problem.tuning), source.copy()
    assert sampler.load_state(source)
    cosines = []
    for _ in range(20):
        sampler.run(rng, 1, 1, select_move("edge_on", MOVE_NAMES))
        cosines.append(sampler.get_parameters()[COS_IOTA])
        expected[COS_IOTA] = cosines[-1]
        assert sampler.get_parameters() == pytest.approx(expected)
    assert set(cosines) == {-0.001, 0.001}


def test_marginalization_over_rotations_preserves_target_with_strong_higher_modes():
    ranges = {"mass_ratio": [0.1, 0.3], "luminosity_distance": [300, 900]}
    problem = SurrogateProblem(create_problem("IMRPhenomXHM", **ranges))
    assert_balanced(problem.create_trial(select_move("small", MOVE_NAMES), 0.7, 4), 400)


@BETAS
def test_fixed_distance_moves_preserve_target(beta):
    posterior = create_problem("IMRPhenomXHM", ["L1"], luminosity_distance=[2500, 3300])
    assert_balanced(SurrogateProblem(posterior).create_trial(ALL_MOVE_WEIGHTS, beta, 60), 500)


@BETAS
def test_delayed_acceptance_preserves_target_with_biased_surrogate(beta, monkeypatch):
    monkeypatch.setattr(harmonic_move, "_MIN_CALLS_PER_BATCH", 2)
    monkeypatch.setattr(harmonic_move, "_MIN_RELATIVE_COST", 0)
    posterior = create_problem("IMRPhenomXPHM", ["H1", "L1"])
    tuning, model, (move,) = fit_tuning(posterior, 3), posterior.models["cbc"], posterior.moves
    likelihood, weights = model.likelihood, model.reference_weights
    surrogate = likelihood.surrogate

    class BiasedSurrogate:
        """Halves the data, so that only the second stage can restore the target."""

        def set_data(self, strain, weights):
            surrogate.set_data(strain / 2, weights)

    sampler = likelihood.create_sampler(tuning["cbc"])
    likelihood.surrogate, likelihood.create_sampler = BiasedSurrogate(), lambda _: sampler

    def compute_statistics(source, strain):
        signal = likelihood.compute_strain(source)
        squared_snrs = np.sum(weights * np.abs(signal) ** 2, axis=1)
        return compute_source_statistics(model.space, source) | {
            "SNR": squared_snrs.sum(),
            "SNR in the first detector": squared_snrs[0],
            "ln L": np.sum(weights * strain * signal.conj()).real - squared_snrs.sum() / 2,
        }

    def run_trial(rng):
        source = draw_precessing_binary(rng, model.space)
        strain = simulate_data(rng, likelihood.compute_strain(source), weights, beta)
        state = posterior.evaluate_state({"cbc": BinaryState(source)})
        state = replace(state, segment=replace(state.segment, strain=strain))
        moved = move.apply(state, MoveContext(beta, rng, tuning))["cbc"].source
        return compute_statistics(source, strain), compute_statistics(moved, strain)

    assert_balanced(run_trial, 400)


@BETAS
def test_calibration_move_preserves_target(beta):
    # With a wide prior and a high SNR, the Gaussian proposal is far from the conditional posterior.
    nodes = np.geomspace(36, 60, 4)
    table = np.array([nodes, [0.1, 0, -0.1, 0], [0, 0.2, 0.1, 0], *np.full((2, 4), 0.25)])
    model = create_problem(
        "IMRPhenomXAS",
        calibration_tables={"H1": table, "V1": table},
        luminosity_distance=[500, 1500],
    ).models["cbc"]
    calibration, weights = model.calibration, model.reference_weights
    sources = [draw_precessing_binary(np.random.default_rng(i), model.space) for i in range(20)]
    model.set_fiducial(BinaryState(sources[0]), 3)
    signals = [model.likelihood.compute_strain(source) for source in sources]

    def draw_state(rng):
        rows = rng.normal(table[1:3].ravel(), table[3:].ravel(), (2, 8))
        return BinaryState(draw_precessing_binary(rng, model.space), rows)

    def compute_statistics(rows, signal, strain):
        residual = strain - calibration.apply_calibration(rows, signal)
        return dict(enumerate(rows.ravel())) | {
            "misfit": np.sum(weights * np.abs(residual) ** 2),
            "prior": calibration.compute_log_prior(rows),
        }

    def run_trial(rng):
        rows, signal = draw_state(rng).calibration, signals[rng.integers(20)]
        strain = simulate_data(rng, calibration.apply_calibration(rows, signal), weights, beta)
        moved, _ = calibration.update_rows(rows, signal, strain, weights, MoveContext(beta, rng))
        return compute_statistics(rows, signal, strain), compute_statistics(moved, signal, strain)

    assert_balanced(run_trial, 600)


@BETAS
@pytest.mark.parametrize(
    ("approximant", "settings"),
    [
        ("IMRPhenomXP", {"spin_max": [0.3, 0.9], "distance_prior": "euclidean"}),
        ("IMRPhenomXP", {"spin_max": [0.9, 0], "luminosity_distance": [1000, 100_000]}),
        ("IMRPhenomXHM", {"spin_max": [0.9, 0.3]}),
    ],
    ids=["unequal spin bounds", "one spin at high redshift", "projected spins"],
)
def test_moves_preserve_target_under_other_priors(approximant, settings, beta):
    problem = SurrogateProblem(create_problem(approximant, ["L1"], **settings))
    assert_balanced(problem.create_trial(ALL_MOVE_WEIGHTS, beta, 80), 300)


def test_log_prior_is_normalized_density_of_magnitudes_and_tilts():
    space = create_problem("IMRPhenomXPHM", spin_prior="uniform").models["cbc"].space
    rng = np.random.default_rng(3)
    for _ in range(5):
        source = draw_precessing_binary(rng, space)
        named = space.convert_to_named(source)
        # Each spin has the density sin(tilt) / (2 spin_max), and if aligned, 1 / (2 spin_max).
        expected = np.log(np.sin(named["tilt_1"]) * np.sin(named["tilt_2"]) / (2 * np.pi) ** 2)
        aligned = space.aligned_space.compute_log_prior(source[: TIME + 1])
        assert space.compute_log_prior(source) - aligned == pytest.approx(expected)
