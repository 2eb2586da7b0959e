"""The aligned-spin binary's fast likelihoods, against the reference likelihood."""

from dataclasses import replace

import numpy as np
import pytest

from binaries import create_binary_posterior
from chirpsieve.models.binary.state import CHIRP_MASS, DISTANCE, INTRINSIC, BinaryState
from chirpsieve.models.joint.scan import initialize_tuning, run_scan
from chirpsieve.moves.context import MoveContext
from chirpsieve.sampler.scheduler import LIKELIHOOD_TOLERANCE
from chirpsieve.waveforms.formulas import compute_chirp_time
from support import create_empty_segment, draw_gaussian_noise

BLACK_HOLES = {"chirp_mass": [20, 30], "spin_max": 0.5, "mass_ratio": [0.4, 1]}
NEUTRON_STARS = {"chirp_mass": [1.18, 1.22], "spin_max": 0.05, "mass_ratio": [0.6, 1]}


def create_problem(cbc, segment, snr=25):
    """Return a posterior whose data hold noise and one binary at `snr`, and the true parameters."""
    rng, cbc = np.random.default_rng(4), cbc | {"luminosity_distance": [0.1, 1e5]}
    model = create_binary_posterior(segment, cbc).models["cbc"]
    binary, weights = BinaryState(model.space.draw_uniform(rng)), model.reference_weights
    initial_snr = np.sqrt(np.sum(weights * np.abs(model.compute_reference_strain(binary)) ** 2))
    binary.source[DISTANCE] *= initial_snr / snr
    data = model.compute_reference_strain(binary) + draw_gaussian_noise(rng, weights)
    return create_binary_posterior(replace(segment, strain=data), cbc), {"cbc": binary}


def start_chain(posterior, truth, refinement=0):
    """Make `truth` the fiducial state; return a cold chain's state there, and its context."""
    posterior.set_fiducial(truth, refinement)
    context = MoveContext(1.0, np.random.default_rng(0))
    initialize_tuning(posterior, context, truth)
    return posterior.evaluate_state(truth), context


def measure_max_error(posterior, truth, refinement=0):
    """Return the largest error in ln L of any fast likelihood, over draws from `posterior`."""
    (state, context), errors = start_chain(posterior, truth, refinement), []
    for _ in range(12):
        for _ in range(3):
            state = run_scan(posterior, state, context).end
        errors.append(posterior.compute_likelihood_errors(state.parameters))
    assert state.parameters["cbc"].source[CHIRP_MASS] != truth["cbc"].source[CHIRP_MASS]
    return np.abs(errors).max()


@pytest.mark.parametrize("detectors", [("V1",), ("H1", "L1"), ("H1", "K1", "L1", "V1")])
def test_fast_likelihoods_match_reference_on_any_network(instruction_set, detectors):
    segment = create_empty_segment(detectors, band=(16, 448), notch=(59, 61))
    assert measure_max_error(*create_problem(BLACK_HOLES, segment)) < LIKELIHOOD_TOLERANCE


def test_fast_likelihoods_match_reference_for_neutron_star_and_black_hole():
    cbc = {
        "approximant": "IMRPhenomNSBH",
        "chirp_mass": [2.4, 2.5],
        "mass_ratio": [0.15, 0.5],
        "spin_max": [0.5, 0],
    }
    segment = create_empty_segment(duration=8.0, band=(30, 800), post=1)
    assert measure_max_error(*create_problem(cbc, segment)) < LIKELIHOOD_TOLERANCE


@pytest.mark.parametrize("approximant", ["IMRPhenomXAS", "IMRPhenomXHM"])
def test_window_follows_the_time_prior(approximant):
    # The inspiral is longer than the segment, so the window determines where it starts.
    cbc = {"approximant": approximant, "chirp_mass": [5, 5.1], "mass_ratio": [0.5, 1]}
    shifted_segment = create_empty_segment(band=(24, 300), post=2)
    posterior, truth = create_problem(cbc | {"time_range": [-1.1, -0.9]}, shifted_segment)
    centered = create_binary_posterior(create_empty_segment(band=(24, 300), post=3), cbc)
    expected = centered.models["cbc"].compute_reference_strain(truth["cbc"])
    actual = posterior.models["cbc"].compute_reference_strain(truth["cbc"])
    assert np.linalg.norm(actual - expected) < 1e-4 * np.linalg.norm(expected)
    posterior.set_fiducial(truth, 0)
    assert np.abs(posterior.compute_likelihood_errors(truth)).max() < LIKELIHOOD_TOLERANCE


# IMRPhenomC supports only uniform frequency grids.
@pytest.mark.parametrize("approximant", ["IMRPhenomD", "IMRPhenomC"])
def test_fast_likelihoods_match_reference_far_above_ringdown_frequency(approximant):
    segment = create_empty_segment(band=(20, 1600))
    posterior, truth = create_problem(BLACK_HOLES | {"approximant": approximant}, segment)
    assert measure_max_error(posterior, truth) < LIKELIHOOD_TOLERANCE


@pytest.mark.parametrize(
    "approximant", ["IMRPhenomD_NRTidal", "IMRPhenomXAS_NRTidalv3", "TaylorF2"]
)
def test_fast_likelihoods_match_reference_for_signal_longer_than_segment(approximant):
    segment = create_empty_segment(duration=16.0, band=(24, 1600), post=2)
    posterior, truth = create_problem(NEUTRON_STARS | {"approximant": approximant}, segment)
    assert measure_max_error(posterior, truth) < LIKELIHOOD_TOLERANCE


def test_refinement_restores_accuracy_at_very_high_snr():
    posterior, truth = create_problem(BLACK_HOLES, create_empty_segment(band=(16, 448)), snr=3000)
    assert measure_max_error(posterior, truth) > LIKELIHOOD_TOLERANCE
    assert measure_max_error(posterior, truth, refinement=4) < LIKELIHOOD_TOLERANCE


def test_long_template_does_not_wrap_around_segment():
    segment = create_empty_segment(["H1"], duration=16.0, band=(20, 512), post=4)
    posterior, truth = create_problem(NEUTRON_STARS | {"approximant": "TaylorF2"}, segment)
    posterior.set_fiducial(truth, 0)
    model, f = posterior.models["cbc"], segment.frequencies
    taper = np.sin(np.pi / 2 * np.clip((512 - f) / 100, 0, 1)) ** 2

    def compute_post_merger_fraction(spectrum):
        series = np.fft.irfft(np.pad(spectrum * taper, (segment.first_bin, 0)), 16 * 1024)
        start = round((segment.trigger_offset + 0.5) * 1024)
        return np.sum(series[start:] ** 2) / np.sum(series**2)

    unwindowed = model.space.create_face_on_waveform(f)(*truth["cbc"].source[INTRINSIC])
    unwindowed = unwindowed * np.exp(-2j * np.pi * f * segment.trigger_offset)
    assert compute_post_merger_fraction(unwindowed) > 0.1
    # Some leakage remains, because a cut in frequency only approximates a cut in time.
    assert compute_post_merger_fraction(model.compute_strain(truth["cbc"])[0]) < 0.01


def test_chirp_time_equals_template_group_delay():
    segment = create_empty_segment(["H1"], duration=256.0, band=(22, 60))
    posterior, truth = create_problem(NEUTRON_STARS | {"approximant": "TaylorF2"}, segment)
    space, source, f = posterior.models["cbc"].space, truth["cbc"].source, segment.frequencies
    h = space.create_face_on_waveform(f)(*source[INTRINSIC])
    group_delay = np.angle(h[1:] / h[:-1]) % (2 * np.pi) / (2 * np.pi) * segment.duration
    chirp_time = compute_chirp_time((f[1:] + f[:-1]) / 2, space.convert_to_named(source))
    assert chirp_time == pytest.approx(group_delay, abs=0.05)


def test_rows_of_intermediate_states_match_full_evaluation():
    posterior, truth = create_problem(BLACK_HOLES, create_empty_segment(band=(16, 448)))
    start, context = start_chain(posterior, truth)
    steps = run_scan(posterior, start, context, sweep_count=6).steps
    assert len({step.delta_log_likelihood for step in steps}) == 5
    for step in steps:
        expected = posterior.compute_row(posterior.evaluate_state(step.parameters))
        row = posterior.update_row(posterior.compute_row(start), step)
        assert row == pytest.approx(expected, abs=LIKELIHOOD_TOLERANCE, rel=0)
