from dataclasses import replace

import numpy as np
import pytest

from chirpsieve.data.conditioning import compute_windowed_transform
from chirpsieve.data.strain import Strain
from chirpsieve.errors import InputError
from chirpsieve.models.arches import prior as arch_prior
from chirpsieve.models.arches.model import ArchesModel
from chirpsieve.models.arches.moves import ARCH_MOVE_WEIGHTS, ArchesMove
from chirpsieve.models.arches.state import NO_ARCHES, Arches, ArchesPrior, ArchesState
from chirpsieve.models.joint.likelihood import compute_reference_log_likelihood
from chirpsieve.models.setup import Setup
from priors import draw_arches
from support import compute_psd_with_lines, create_config, create_empty_segment, draw_gaussian_noise


def create_model(segment):
    config = create_config(segment, models=["glitch", "arches"])
    priors = {"arches": ArchesPrior({"L1": NO_ARCHES.tracks})}
    return ArchesModel(config, segment, Setup(compute_psd_with_lines(segment), priors, {}))


@pytest.mark.parametrize(("duration", "f_high"), [(4.0, 448), (7.5, 70)])
def test_fast_likelihood_and_strain_match_the_reference(duration, f_high, monkeypatch):
    monkeypatch.setattr(arch_prior, "EXTRA_MODULATION_PROBABILITY", 0.7)
    rng = np.random.default_rng(3)
    segment = create_empty_segment(["L1"], duration, band=(16, f_high), notch=(40, 42))
    model, psd = create_model(segment), compute_psd_with_lines(segment)
    sampler, weights = ArchesMove(model).samplers["L1"], segment.compute_weights(psd)
    draws = (draw_arches(rng, model.detector_models["L1"], 3e-23, 5, 30) for _ in range(200))
    state = ArchesState({"L1": max(draws, key=lambda arches: len(arches.terms))})
    data = model.compute_reference_strain(state) + draw_gaussian_noise(rng, weights)
    noise_log_likelihood = compute_reference_log_likelihood(segment, data, psd)
    sampler.load_state(*state.arches["L1"], data[0], weights[0])

    def assert_equal_to_reference():
        expected = model.compute_reference_strain(state)
        log_likelihood = compute_reference_log_likelihood(segment, data - expected, psd)
        log_ratio = log_likelihood - noise_log_likelihood
        assert log_ratio > 100
        assert sampler.get_log_likelihood_ratio() == pytest.approx(log_ratio, abs=1e-4)
        assert np.abs(model.compute_strain(state) - expected).max() < 1e-9 * np.abs(expected).max()

    assert_equal_to_reference()
    # These arches have SNRs of hundreds to thousands. At beta = 0.01 the data still fix each one's
    # number of modulation modes, so a correct sampler almost never changes it. At hot_beta their
    # total tempered SNR is 20, and the posterior spans the dimensions that the moves connect.
    hot_beta = 20**2 / (2 * sampler.get_log_likelihood_ratio())
    counts = 0
    for beta in (0.01, 0.01, hot_beta, hot_beta):
        counts += sampler.run(rng, beta, 1000, [1] * len(ARCH_MOVE_WEIGHTS))
        state = ArchesState({"L1": Arches(*sampler.get_rows())})
        assert_equal_to_reference()
    acceptance_counts = dict(zip(ARCH_MOVE_WEIGHTS, counts[:, 1], strict=True))
    assert min(acceptance_counts.values()) > 0, acceptance_counts


@pytest.mark.parametrize("failing_call", [0, 1], ids=["forward", "reverse"])
def test_a_proposal_is_rejected_if_its_cholesky_factorization_fails(failing_call, monkeypatch):
    rng, segment = np.random.default_rng(3), create_empty_segment(["L1"], band=(16, 70))
    model, weights = create_model(segment), segment.compute_weights(compute_psd_with_lines(segment))
    detector_model, sampler = model.detector_models["L1"], ArchesMove(model).samplers["L1"]
    draws = (draw_arches(rng, detector_model, 3e-23, 1, 30) for _ in range(10))
    arches = max(draws, key=lambda arches: len(arches.terms))
    sampler.load_state(*arches, detector_model.compute_strain(arches), weights[0])
    cholesky, matrices = np.linalg.cholesky, []

    def factorize_or_fail(matrix):
        matrices.append(matrix)
        return cholesky(-matrix if len(matrices) - 1 == failing_call else matrix)

    monkeypatch.setattr(np.linalg, "cholesky", factorize_or_fail)
    counts = sampler.run(rng, 1.0, 1, [name == "bend" for name in ARCH_MOVE_WEIGHTS])
    assert len(matrices) == failing_call + 1
    assert counts.sum(axis=0).tolist() == [1, 0]
    assert np.array_equal(sampler.get_rows()[0], arches.tracks)


def test_strain_is_the_transform_of_the_time_domain_formula():
    segment, t = create_empty_segment(["L1"], band=(16, 448)), np.arange(4096) / 1024
    # The arch extends into the window's taper.
    center, half_duration, modulation_frequency, spectral_index = 3.1, 1.5, 3.0, 0.8
    amplitude, phi = 2.0, 0.7
    u = (t - center) / half_duration
    theta, angle = np.pi * (u + 1) / 2, 2 * np.pi * modulation_frequency * (t - center)
    phase = -4 * half_duration * (14 * np.cos(theta) + 1.2 / 2 * np.cos(2 * theta))
    phase += (0.3 * np.cos(angle) - 0.2 * np.sin(angle)) / modulation_frequency
    taper = np.sin(np.pi / 2 * np.clip((1 - np.abs(u)) / 0.15, 0, 1)) ** 2
    series = amplitude * taper * np.cos(2 * theta) * np.exp(1j * (3 * phase + phi)) / 2
    parts = (Strain(0.0, 1024, x) for x in (series.real, series.imag))
    transforms = [compute_windowed_transform(x, 0.0, 4.0, segment.roll_off) for x in parts]
    expected = np.dot([1, 1j], transforms)
    expected *= (3 * 14 / np.hypot(np.arange(expected.size) / 4, 4)) ** spectral_index
    coefficients = [14, 1.2, *[0] * 10, 0.3, -0.2, *[0] * 6]
    track = [center, half_duration, modulation_frequency, spectral_index, *coefficients]
    state = ArchesState({"L1": Arches(np.array([track]), np.array([[0, 3, 2, amplitude, phi]]))})
    assert create_model(segment).compute_strain(state)[0] == pytest.approx(
        expected[segment.first_bin :][: segment.bin_count], abs=1e-4
    )


def test_band_above_all_arch_frequencies_is_rejected():
    segment = create_empty_segment(["L1"], band=(100, 448))
    mask = segment.frequency_mask & (segment.frequencies > 130)
    with pytest.raises(InputError, match="arches need data of L1"):
        create_model(replace(segment, frequency_mask=mask))
