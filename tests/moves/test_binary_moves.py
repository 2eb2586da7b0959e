"""Detailed balance of the aligned-spin binary's moves."""

import numpy as np
import pytest

from balance import assert_balanced, select_move, simulate_data
from binaries import create_binary_posterior
from chirpsieve.models.binary.state import CHIRP_MASS, COS_IOTA, PHASE, SIN_DEC, BinaryState
from chirpsieve.models.joint.scan import adapt_moves
from chirpsieve.moves.context import MoveContext
from chirpsieve_kernels.binary import extrinsic, intrinsic
from priors import draw_binary
from support import create_empty_segment

PRIORS = {
    "black holes": {
        "chirp_mass": [18, 45],
        "mass_ratio": [0.2, 1],
        "luminosity_distance": [1500, 6000],
    },
    "narrow distance": {"chirp_mass": [18, 45], "luminosity_distance": [2500, 3300]},
    "tides": {
        "approximant": "TaylorF2",
        "chirp_mass": [12, 16],
        "spin_max": 0.3,
        "lambda_max": 300,
        "luminosity_distance": [1000, 4000],
    },
    "euclidean": {
        "chirp_mass": [18, 45],
        "luminosity_distance": [1500, 6000],
        "distance_prior": "euclidean",
        "spin_prior": "uniform",
    },
    "high redshift": {"chirp_mass": [10, 60], "luminosity_distance": [1000, 100_000]},
    "unequal spin bounds": {
        "chirp_mass": [18, 45],
        "luminosity_distance": [1500, 6000],
        "spin_max": [0.9, 0.3],
    },
}
BETAS = pytest.mark.parametrize("beta", [0, 0.7], ids=["prior", "posterior"])


def create_trial(prior_name, module, move_weights, beta, step_count, detectors=("H1", "L1", "V1")):
    """Return a trial of the sampler in `module`, `intrinsic` or `extrinsic`."""
    segment = create_empty_segment(detectors, duration=2.0, band=(32, 96))
    posterior = create_binary_posterior(segment, PRIORS[prior_name])
    model, rng = posterior.models["cbc"], np.random.default_rng(1)
    space, weights = model.space, model.reference_weights
    model.set_fiducial(BinaryState(draw_binary(rng, space)), refinement=3)
    # The history differs from the prior, so that a missing Hastings ratio is detected.
    history = np.array([draw_binary(rng, space) for _ in range(400)])
    history = history[np.argsort(history[:, CHIRP_MASS])[:200]]
    context = MoveContext(0.1, rng)
    adapt_moves(posterior, context, {"cbc": rng.permutation(history)})
    likelihood, kernel = model.likelihood, model.likelihood.kernel

    def compute_statistics():
        source = kernel.get_parameters()
        return dict(enumerate(source)) | {
            # The extrinsic sampler adds pi to the phase at random, even if no move is accepted.
            PHASE: source[PHASE] % np.pi,
            "|cos iota|": abs(source[COS_IOTA]),
            "chi_eff": space.convert_to_named(source)["chi_eff"],
            "SNR": kernel.get_squared_snrs().sum(),
            "SNR in the first detector": kernel.get_squared_snrs()[0],
            "ln L": kernel.get_log_likelihood_ratio(),
        }

    def run_trial(rng):
        source = draw_binary(rng, space)
        strain = simulate_data(rng, likelihood.compute_strain(source), weights, beta)
        likelihood.load_state(source, strain, weights)
        before = compute_statistics()
        if module is intrinsic:
            sampler = likelihood.create_intrinsic_sampler(context.tuning["cbc"])
        else:
            sampler = likelihood.create_extrinsic_sampler()
        sampler.run(rng, beta, step_count, move_weights)
        return before, compute_statistics()

    return run_trial


@BETAS
@pytest.mark.parametrize("move", intrinsic.MOVE_NAMES)
def test_intrinsic_move_preserves_target(move, beta):
    move_weights = select_move(move, intrinsic.MOVE_NAMES)
    assert_balanced(create_trial("black holes", intrinsic, move_weights, beta, 12), 2000)


@BETAS
def test_intrinsic_moves_preserve_target_with_tides(beta):
    move_weights = [1] * len(intrinsic.MOVE_NAMES)
    assert_balanced(create_trial("tides", intrinsic, move_weights, beta, 25), 2000)


@pytest.mark.parametrize(
    ("move", "beta"),
    # The amplitude is drawn from the likelihood, so it has no proposal at beta = 0.
    [(m, beta) for m in extrinsic.MOVE_NAMES for beta in (0, 0.7) if (m, beta) != ("amplitude", 0)],
)
def test_extrinsic_move_preserves_target(move, beta):
    move_weights = select_move(move, extrinsic.MOVE_NAMES)
    assert_balanced(create_trial("black holes", extrinsic, move_weights, beta, 60), 2000)


@BETAS
@pytest.mark.parametrize(
    ("module", "step_count"), [(intrinsic, 12), (extrinsic, 100)], ids=["intrinsic", "extrinsic"]
)
def test_fixed_distance_moves_preserve_target(module, step_count, beta):
    move_weights = [1] * len(module.MOVE_NAMES)
    assert_balanced(create_trial("narrow distance", module, move_weights, beta, step_count), 2000)


@BETAS
@pytest.mark.parametrize(
    ("prior_name", "module", "step_count"),
    [
        ("euclidean", intrinsic, 12),
        ("euclidean", extrinsic, 100),
        ("high redshift", intrinsic, 12),
        ("high redshift", extrinsic, 100),
        ("unequal spin bounds", intrinsic, 12),
    ],
    ids=lambda value: getattr(value, "__name__", str(value)).rpartition(".")[2],
)
def test_moves_preserve_target_under_other_priors(prior_name, module, step_count, beta):
    move_weights = [1] * len(module.MOVE_NAMES)
    assert_balanced(create_trial(prior_name, module, move_weights, beta, step_count), 700)


@pytest.mark.parametrize("detectors", [("L1",), ("H1", "L1"), ("H1", "K1", "L1", "V1")])
def test_extrinsic_moves_preserve_target_on_any_network(detectors):
    move_weights = [1] * len(extrinsic.MOVE_NAMES)
    assert_balanced(create_trial("black holes", extrinsic, move_weights, 0.7, 100, detectors), 1500)


def test_log_prior_is_normalized_density_of_named_parameters():
    # A projected spin's density vanishes at its bounds, so the ratio's variance would be infinite.
    cbc = PRIORS["tides"] | {"spin_prior": "uniform"}
    space = create_binary_posterior(create_empty_segment(), cbc).models["cbc"].space
    rng = np.random.default_rng(3)
    sources = [draw_binary(rng, space) for _ in range(4000)]
    # Under the prior, the ratio of any normalised density to the prior has mean one. This one is
    # uniform in the source vector; its Jacobian is for theta_jn and dec, which are named as angles.
    densities = [
        np.sqrt((1 - x[COS_IOTA] ** 2) * (1 - x[SIN_DEC] ** 2)) / np.prod(space.widths)
        for x in sources
    ]
    prior_densities = np.exp([space.compute_log_prior(x) for x in sources])
    assert np.mean(densities / prior_densities) == pytest.approx(1, abs=0.08)
