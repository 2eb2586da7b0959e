"""Precession, higher modes and calibration errors, against the reference likelihood."""

from dataclasses import replace

import numpy as np
import pytest

from binaries import create_binary_posterior, draw_precessing_binary, write_envelope
from chirpsieve.config.schema import DetectorConfig
from chirpsieve.data.envelopes import read_envelope
from chirpsieve.errors import InputError
from chirpsieve.models.binary import harmonic_move
from chirpsieve.models.binary.space import BinarySpace
from chirpsieve.models.binary.state import (
    CHIRP_MASS,
    COS_IOTA,
    DISTANCE,
    PHASE,
    WAVEFORM_PARAMETERS,
    BinaryState,
)
from chirpsieve.models.joint.scan import initialize_tuning, run_scan
from chirpsieve.moves.context import MoveContext
from chirpsieve.sampler.scheduler import LIKELIHOOD_TOLERANCE
from chirpsieve.waveforms.approximant import Approximant
from hand_off import call_peer, requires_peers
from support import create_config, create_empty_segment, draw_gaussian_noise

BLACK_HOLES = {"chirp_mass": [20, 30], "mass_ratio": [0.2, 0.5]}
NEUTRON_STARS = {"chirp_mass": [1.18, 1.22], "spin_max": 0.3, "mass_ratio": [0.6, 1]}

SPIN_TAYLOR = {"PhenomXPrecVersion": 320, "PhenomXPFinalSpinMod": 2}


def create_problem(cbc, segment, calibration_tables=(), snr=25):
    """Return a posterior whose data hold noise and one binary, the truth, and a tuned context.

    The true binary has `snr`, and is the fiducial state.
    """
    rng, cbc = np.random.default_rng(4), cbc | {"luminosity_distance": [0.1, 1e5]}
    model = create_binary_posterior(segment, cbc, calibration_tables).models["cbc"]
    binary, weights = BinaryState(draw_precessing_binary(rng, model.space)), model.reference_weights
    if calibration_tables:
        rows = [rng.normal(table[1:3], table[3:]).ravel() for table in calibration_tables.values()]
        binary = replace(binary, calibration=np.array(rows))
    initial_snr = np.sqrt(np.sum(weights * np.abs(model.compute_reference_strain(binary)) ** 2))
    binary.source[DISTANCE] *= initial_snr / snr
    data = model.compute_reference_strain(binary) + draw_gaussian_noise(rng, weights)
    posterior = create_binary_posterior(replace(segment, strain=data), cbc, calibration_tables)
    truth, context = {"cbc": binary}, MoveContext(1.0, rng)
    posterior.set_fiducial(truth, 0)
    initialize_tuning(posterior, context, truth)
    return posterior, truth, context


def create_calibration_tables(segment, directory, names, corrects=None):
    """Write an envelope in `directory`, and return its prior table for each detector in `names`."""
    low, high = segment.frequencies[[0, -1]]
    detector = DetectorConfig(
        strain="simulated", f_low=low, f_high=high, calibration_corrects=corrects
    )
    return {name: read_envelope(write_envelope(directory), name, detector, 6) for name in names}


def measure_max_error(posterior, truth, context, draw_count=5):
    """Return the largest error in ln L of any fast likelihood, over draws from `posterior`."""
    state, errors = posterior.evaluate_state(truth), []
    for _ in range(draw_count):
        state = run_scan(posterior, state, context, sweep_count=2).end
        errors.append(posterior.compute_likelihood_errors(state.parameters))
    assert state.parameters["cbc"].source[CHIRP_MASS] != truth["cbc"].source[CHIRP_MASS]
    return np.abs(errors).max()


@pytest.mark.parametrize(
    ("approximant", "orders"),
    [
        ("IMRPhenomXPHM", [2, 1, 3, 4]),
        ("IMRPhenomXHM", [2, 1, 3, 4]),
        ("IMRPhenomXP", [2]),
        ("IMRPhenomPv2", [2]),
    ],
)
def test_fast_likelihood_matches_reference(approximant, orders):
    segment = create_empty_segment(("H1", "L1", "V1"), band=(22, 448), notch=(59, 61))
    cbc = BLACK_HOLES | {"approximant": approximant, "precessing": approximant != "IMRPhenomXHM"}
    posterior, truth, context = create_problem(cbc, segment)
    assert list(posterior.models["cbc"].space.approximant.orders) == orders
    assert measure_max_error(posterior, truth, context) < LIKELIHOOD_TOLERANCE


# IMRPhenomXP's SpinTaylor angles depend on the spacing of the frequencies, so it needs refinement.
@pytest.mark.parametrize(("approximant", "refinement"), [("IMRPhenomXPHM", 0), ("IMRPhenomXP", 3)])
def test_fast_likelihood_matches_reference_with_spin_taylor_angles(
    approximant, refinement, monkeypatch
):
    monkeypatch.setattr(harmonic_move, "_MIN_CALLS_PER_BATCH", 6)
    cbc = BLACK_HOLES | {"approximant": approximant, "waveform_options": SPIN_TAYLOR}
    posterior, truth, context = create_problem(cbc, create_empty_segment(band=(22, 448)))
    posterior.set_fiducial(truth, refinement)
    assert measure_max_error(posterior, truth, context, draw_count=2) < LIKELIHOOD_TOLERANCE


def test_refinement_restores_accuracy_for_discontinuous_approximant(monkeypatch):
    # IMRPhenomXO4a also needs the reference frequency on its grid, and is decomposed by phase.
    monkeypatch.setattr(harmonic_move, "_MIN_CALLS_PER_BATCH", 6)
    cbc = BLACK_HOLES | {"approximant": "IMRPhenomXO4a"}
    posterior, truth, context = create_problem(cbc, create_empty_segment(band=(22, 300)))
    assert posterior.models["cbc"].space.approximant.orders == (2, 1, 3, 4, 5)
    assert np.abs(posterior.compute_likelihood_errors(truth)).max() > LIKELIHOOD_TOLERANCE
    posterior.set_fiducial(truth, 4)
    assert measure_max_error(posterior, truth, context, draw_count=2) < LIKELIHOOD_TOLERANCE


def test_decomposition_by_phase_matches_decomposition_by_modes(monkeypatch):
    def compute_harmonics():
        approximant = Approximant.find("IMRPhenomXPHM", 20, "key")
        generate = approximant.create_harmonic_generator(np.arange(20.0, 200), 1)
        return generate(40, 15, 0.2, -0.3, 0, 0, 1, 1.1, 0.7, in_plane=(0.5, -0.3, 0.1, 0.6))

    by_modes = compute_harmonics()
    monkeypatch.setattr("chirpsieve.waveforms.approximant.KNOWN_MODES", {})
    by_phase = compute_harmonics()
    assert by_phase.shape[0] == 5
    assert np.abs(by_phase - [*by_modes, 0 * by_modes[0]]).max() < 1e-5 * np.abs(by_modes).max()


def test_fast_likelihood_matches_reference_for_signal_longer_than_segment():
    segment = create_empty_segment(duration=16.0, band=(24, 1024), post=2)
    cbc = NEUTRON_STARS | {"approximant": "IMRPhenomXP_NRTidalv3"}
    assert measure_max_error(*create_problem(cbc, segment), draw_count=3) < LIKELIHOOD_TOLERANCE


@pytest.mark.parametrize("inclination_sign", [1, -1], ids=["from above", "from below"])
def test_refined_surrogate_matches_exact_likelihood(inclination_sign):
    cbc = BLACK_HOLES | {"approximant": "IMRPhenomXPHM"}
    posterior, truth, context = create_problem(cbc, create_empty_segment(band=(20, 448)))
    model, source = posterior.models["cbc"], truth["cbc"].source
    source[COS_IOTA] = inclination_sign * 0.4
    strain, weights = model.compute_reference_strain(truth["cbc"]), model.reference_weights
    posterior.set_fiducial(truth, 9)
    model.likelihood.surrogate.set_data(strain, weights)
    sampler = model.likelihood.create_sampler(context.tuning["cbc"])
    for phase in source[PHASE] + np.array([0, np.pi]):
        source[PHASE] = phase % (2 * np.pi)
        assert sampler.load_state(source)
        assert sampler.get_parameters() == pytest.approx(source)
        exact, _ = model.likelihood.compute_exact_log_likelihood(source, strain, weights)
        assert sampler.get_log_likelihood_ratio() == pytest.approx(exact, abs=LIKELIHOOD_TOLERANCE)


@pytest.mark.parametrize("approximant", ["IMRPhenomXAS", "IMRPhenomXPHM"])
def test_calibrated_likelihoods_and_rows_match_reference(approximant, tmp_path):
    segment = create_empty_segment(("H1", "L1", "V1"), band=(20, 300))
    tables = create_calibration_tables(segment, tmp_path, ["H1", "V1"])
    cbc = BLACK_HOLES | {"approximant": approximant}
    posterior, truth, context = create_problem(cbc, segment, tables)
    assert measure_max_error(posterior, truth, context, draw_count=3) < LIKELIHOOD_TOLERANCE
    start = posterior.evaluate_state(truth)
    steps = run_scan(posterior, start, context, sweep_count=3).steps
    assert not np.array_equal(steps[0].parameters["cbc"].calibration, truth["cbc"].calibration)
    for step in steps:
        expected = posterior.compute_row(posterior.evaluate_state(step.parameters))
        row = posterior.update_row(posterior.compute_row(start), step)
        assert row == pytest.approx(expected, abs=LIKELIHOOD_TOLERANCE, rel=0)


@requires_peers
@pytest.mark.parametrize("corrects", ["data", "template"])
def test_bilby_reproduces_strain_prior_and_spins_from_sample_row(corrects, tmp_path):
    # Long enough that no mode is windowed, because bilby does not window templates.
    segment = create_empty_segment(duration=8.0, band=(32, 256), post=1)
    tables = create_calibration_tables(segment, tmp_path, segment.detectors, corrects)
    cbc = BLACK_HOLES | {"approximant": "IMRPhenomXPHM"}
    posterior, truth, _ = create_problem(cbc, segment, tables)
    row = posterior.compute_row(posterior.evaluate_state(truth))
    strains = posterior.models["cbc"].compute_reference_strain(truth["cbc"])
    sampled = {k: x for k, x in row.items() if not k.startswith(("spin", "chi_", "iota", "lambda"))}
    detectors, derived = call_peer(
        "evaluate_precessing_sample",
        sample=sampled,
        detector_names=segment.detectors,
        start_time=segment.start,
        envelope_path=tmp_path / "envelope.txt",
        correction_type=corrects,
    )
    for name, strain in zip(segment.detectors, strains, strict=True):
        bilby_strain = (np.array(detectors[name]["strain"]) @ [1, 1j])[segment.first_bin :]
        assert np.linalg.norm(bilby_strain - strain) < 1e-3 * np.linalg.norm(strain)
        assert np.ravel(detectors[name]["prior"]) == pytest.approx(
            tables[name][1:].ravel(), abs=1e-4
        )
    for name in (
        "chi_p",
        "chi_eff",
        "iota",
        *(f"spin_{i}{axis}" for i in (1, 2) for axis in "xyz"),
    ):
        assert row[name] == pytest.approx(derived[name])


def test_each_harmonic_is_windowed_at_its_own_time():
    segment = create_empty_segment(["H1"], duration=4.0, band=(20, 256), post=2)
    cbc = {
        "approximant": "IMRPhenomXHM",
        "chirp_mass": [19, 20],
        "mass_ratio": [0.2, 0.25],
        "spin_max": 0,
    }
    posterior, truth, _ = create_problem(cbc, segment)
    model, source, f = posterior.models["cbc"], truth["cbc"].source, segment.frequencies
    source[COS_IOTA] = 0.3
    taper = np.sin(np.pi / 2 * np.clip(np.minimum((256 - f) / 100, (f - 20) / 4), 0, 1)) ** 2

    def compute_post_merger_fraction(spectrum):
        series = np.fft.irfft(np.pad(spectrum * taper, (segment.first_bin, 0)), 4 * 512)
        start = round((segment.trigger_offset + 0.5) * 512)
        return np.sum(series[start:-128] ** 2) / np.sum(series**2)

    # The dominant mode fits in the segment, so its window would let the others wrap around.
    harmonics = model.space.create_harmonic_waveform(f)(*source[WAVEFORM_PARAMETERS])
    unwindowed = harmonics[:, 0].sum(axis=0) * np.exp(-2j * np.pi * f * segment.trigger_offset)
    windowed = model.compute_strain(truth["cbc"])[0]
    assert compute_post_merger_fraction(windowed) < compute_post_merger_fraction(unwindowed) / 10


def test_approximant_sets_default_precession(caplog):
    segment = create_empty_segment()

    def create_space(**cbc):
        space = BinarySpace(create_config(segment, cbc=BLACK_HOLES | cbc).cbc, segment)
        space.validate_prior()
        return space

    assert create_space(approximant="IMRPhenomXPHM").is_precessing
    assert not create_space(approximant="IMRPhenomXPHM", precessing=False).is_precessing
    assert not create_space(approximant="IMRPhenomXHM").is_precessing
    assert not caplog.text
    assert create_space(approximant="IMRPhenomPv2").is_aligned_dominant_mode
    assert "set cbc.precessing" in caplog.text
    with pytest.raises(InputError, match=r"cbc\.precessing: IMRPhenomXHM has only aligned spins"):
        create_space(approximant="IMRPhenomXHM", precessing=True)
