"""The binary's distance, spin and tidal priors, against independent formulas."""

import numpy as np
import pytest
from scipy.integrate import quad
from scipy.stats import kstest

from binaries import create_binary_posterior, draw_precessing_binary
from chirpsieve.config.load import validate_config
from chirpsieve.config.models import BinaryConfig
from chirpsieve.errors import InputError
from chirpsieve.models.binary.nsbh import choose_nsbh_prior
from chirpsieve.models.binary.space import BinarySpace
from chirpsieve.models.binary.state import (
    DISTANCE,
    LAMBDA_1,
    LAMBDA_2,
    SPIN_1,
    SPIN_2,
    TIME,
    BinaryState,
)
from chirpsieve.models.joint.scan import adapt_moves
from chirpsieve.moves.context import MoveContext
from priors import draw_binary, tabulate_source_frame_prior
from support import TRIGGER, create_empty_segment

NSBH = {
    "approximant": "IMRPhenomNSBH",
    "chirp_mass": [2.4, 2.5],
    "mass_ratio": [0.1, 0.5],
    "spin_max": [0.99, 0.05],
}


def create_space(**settings):
    cbc = BinaryConfig(**{"approximant": "IMRPhenomXAS"} | settings)
    return BinarySpace(cbc, create_empty_segment())


def compute_distance_cdf(distances, bounds):
    values, (low, high) = (
        np.interp(x, *tabulate_source_frame_prior()) for x in (distances, bounds)
    )
    return (values - low) / (high - low)


def compute_projected_cdf(spins, spin_max):
    x = spins / spin_max
    return (1 + x * (1 - np.log(np.abs(x)))) / 2


@pytest.mark.parametrize("bounds", [(10, 100), (2500, 2501), (1, 20_000), (0.1, 1e6)])
def test_log_prior_has_the_normalized_source_frame_density(bounds):
    source_frame, euclidean = (
        create_space(luminosity_distance=bounds, distance_prior=name)
        for name in ("source_frame", "euclidean")
    )
    source = draw_binary(np.random.default_rng(0), euclidean)

    def compute_density(distance):
        source[DISTANCE] = distance
        log_ratio = source_frame.compute_log_prior(source) - euclidean.compute_log_prior(source)
        return np.exp(log_ratio) * 3 * distance**2 / (bounds[1] ** 3 - bounds[0] ** 3)

    for distance in np.linspace(*bounds, 4)[1:]:
        actual = quad(compute_density, bounds[0], distance, epsrel=1e-4)[0]
        assert actual == pytest.approx(compute_distance_cdf(distance, bounds), rel=1e-3)


def test_log_prior_has_the_normalized_projected_density():
    projected, uniform = (
        create_space(spin_max=(0.9, 0.2), spin_prior=name) for name in ("projected", "uniform")
    )
    source = draw_binary(np.random.default_rng(0), projected)
    spins, bounds = source[[SPIN_1, SPIN_2]], np.array([0.9, 0.2])
    low, high = (compute_projected_cdf(spins + step, bounds) for step in (-1e-7, 1e-7))
    log_ratio = projected.compute_log_prior(source) - uniform.compute_log_prior(source)
    assert np.exp(log_ratio) == pytest.approx(np.prod((high - low) / 2e-7 * 2 * bounds))


@pytest.mark.parametrize("approximant", ["IMRPhenomXAS", "IMRPhenomXP"])
def test_log_prior_is_finite_for_a_body_without_spin(approximant):
    space = create_space(approximant=approximant, spin_max=(0, 0.5))
    source = draw_precessing_binary(np.random.default_rng(0), space)
    assert np.isfinite(space.compute_log_prior(source))


@pytest.mark.parametrize(
    ("approximant", "spin_max", "step_count"),
    [
        ("IMRPhenomXAS", (0.8, 0.6), 1200),
        ("IMRPhenomXAS", (0.8, 0), 1200),
        ("IMRPhenomXHM", (0.3, 0.8), 200),
    ],
)
def test_chain_from_zero_spin_recovers_the_prior(approximant, spin_max, step_count):
    bounds = (100, 50_000)
    cbc = {"approximant": approximant, "chirp_mass": [30, 45], "mass_ratio": [0.3, 1]}
    cbc |= {"spin_max": spin_max, "luminosity_distance": bounds}
    segment = create_empty_segment(["L1"], duration=2.0, band=(36, 60))
    posterior, rng = create_binary_posterior(segment, cbc), np.random.default_rng(2)
    model, context = posterior.models["cbc"], MoveContext(0.0, rng)
    history = np.array([draw_binary(rng, model.space) for _ in range(200)])
    source = history[0].copy()
    source[[SPIN_1, SPIN_2]] = 0
    model.set_fiducial(BinaryState(source), 0)
    adapt_moves(posterior, context, {"cbc": history})
    (move,) = posterior.moves
    steps = move.iterate_source_steps(source, segment.strain, model.reference_weights, context)
    stride = step_count // 200
    chain = np.array([next(steps).source for _ in range(step_count)])[stride - 1 :: stride]
    assert kstest(compute_distance_cdf(chain[:, DISTANCE], bounds), "uniform").pvalue > 1e-3
    for spins, bound in zip(chain[:, [SPIN_1, SPIN_2]].T, spin_max, strict=True):
        if bound:
            # The magnitudes of the quantiles distinguish this prior best from the uniform one.
            quantiles = 2 * compute_projected_cdf(np.abs(spins), bound) - 1
            assert kstest(quantiles, "uniform").pvalue > 1e-3
        else:
            assert not spins.any()


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        (NSBH, [0, 5000]),
        (NSBH | {"lambda_max": 3000}, [0, 3000]),
        (NSBH | {"legacy_tides": True}, [5000, 5000]),
        (NSBH | {"legacy_tides": True, "lambda_max": 3000}, [3000, 3000]),
        (NSBH | {"approximant": "IMRPhenomXAS_NRTidalv3"}, [5000, 5000]),
        (NSBH | {"approximant": "IMRPhenomXP_NRTidalv3", "lambda_max": [0, 900]}, [0, 900]),
    ],
)
def test_only_neutron_stars_have_tides(settings, expected):
    space = create_space(**settings)
    space.validate_prior()
    for x in (space, space.aligned_space):
        assert x.upper_bounds[[LAMBDA_1, LAMBDA_2]].tolist() == expected


@pytest.mark.parametrize("chirp_mass", [(1.9, 2.3), (2.3, 2.8), (4, 4.8), (8, 12)])
def test_default_nsbh_prior_is_within_the_domain(chirp_mass):
    prior = choose_nsbh_prior(chirp_mass[1])
    create_space(**NSBH | prior | {"chirp_mass": chirp_mass}).validate_prior()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (NSBH | {"lambda_max": [100, 3000]}, r"cbc.lambda_max: .* black hole.* give \[0, 3000\]"),
        (NSBH | {"lambda_max": 6000}, "cbc.lambda_max: IMRPhenomNSBH allows at most 5000"),
        (NSBH | {"mass_ratio": [0.005, 0.5]}, "cbc.mass_ratio: IMRPhenomNSBH allows at least"),
        (NSBH | {"chirp_mass": [3, 4.5]}, "at most 3 solar masses.* cbc.mass_ratio to 0.3"),
        ({"lambda_max": [0, 100]}, "cbc.lambda_max: IMRPhenomXAS has no tides"),
        ({"luminosity_distance": [1, 1e8]}, "cbc.luminosity_distance: the source_frame prior"),
    ],
)
def test_prior_outside_the_domain_is_refused(settings, message):
    with pytest.raises(InputError, match=message):
        create_space(**settings).validate_prior()


@pytest.mark.parametrize(
    ("cbc", "message"),
    [
        ({"spin_max": [0.5]}, r"cbc.spin_max: should be one number or \[heavier, lighter\]"),
        ({"spin_max": [0.5, 1]}, "cbc.spin_max: should be less than or equal to 0.999"),
        ({"lambda_max": [0, "inf"]}, "cbc.lambda_max: should be a finite number"),
        ({"time_range": [1, 1.9]}, r"cbc.time_range: .* within \[-5.5, 1.5\]"),
        ({"time_range": [-5.6, -5]}, "cbc.time_range: the merger would lie in the window's taper"),
    ],
)
def test_invalid_bounds_are_refused(cbc, message):
    tree = {"trigger_time": TRIGGER, "detectors": {"H1": {"strain": "simulated"}}, "cbc": cbc}
    with pytest.raises(InputError, match=message):
        validate_config(tree)


def test_time_range_is_relative_to_the_trigger():
    default, shifted = create_space(), create_space(time_range=(0.3, 0.7))
    offset = default.segment.trigger_offset
    assert default.merger_offset == offset
    times = shifted.lower_bounds[TIME], shifted.merger_offset, shifted.upper_bounds[TIME]
    assert np.subtract(times, offset) == pytest.approx([0.3, 0.5, 0.7])
