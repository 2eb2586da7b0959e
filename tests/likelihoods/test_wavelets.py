import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from balance import select_move
from chirpsieve.config.models import GlitchConfig
from chirpsieve.models.joint.likelihood import compute_reference_log_likelihood
from chirpsieve.models.wavelets.prior import create_wavelet_prior
from chirpsieve.models.wavelets.sampling import (
    NO_PEAKS,
    WAVELET_MOVE_WEIGHTS,
    compute_wavelet_strain,
)
from chirpsieve.models.wavelets.tiling import Tiling
from chirpsieve.waveforms.reference import compute_reference_wavelet_strain
from chirpsieve_kernels.wavelets.proposals import BirthMap
from chirpsieve_kernels.wavelets.sampler import MOVE_NAMES, WaveletSampler
from chirpsieve_kernels.wavelets.wavelet_set import WaveletSet
from priors import compute_wavelet_snr
from support import compute_psd_with_lines, create_empty_segment, draw_gaussian_noise


def compute_reference_log_ratio(wavelets, segment, data):
    """Return ln L of `data` with `wavelets`, minus ln L without them."""
    psd = compute_psd_with_lines(segment)
    residual = data - compute_reference_wavelet_strain(wavelets, segment.frequencies)
    log_likelihood = compute_reference_log_likelihood(segment, residual[None], psd)
    return log_likelihood - compute_reference_log_likelihood(segment, data[None], psd)


def create_sampler(wavelet_set, segment):
    tiling = Tiling(segment, 0, 40)
    birth_map = BirthMap(tiling.rows, tiling.volumes, segment.duration, NO_PEAKS)
    return WaveletSampler(wavelet_set, birth_map)


def create_loud_problem(rng, duration, count):
    """Simulate `count` wavelets of any shape, up to SNR 3000, half of them at the same time."""
    segment = create_empty_segment(["L1"], duration, band=(16, 448), notch=(118, 122))
    weights = segment.compute_weights(compute_psd_with_lines(segment))[0]
    f0 = np.exp(rng.uniform(np.log(16), np.log(448), count))
    q = np.exp(rng.uniform(np.log(0.1), np.log(40), count))
    margin = q / (np.pi * f0)
    t0 = np.where(rng.uniform(size=count) < 0.5, 1.5, rng.uniform(margin, duration - margin))
    wavelets = np.column_stack([t0, f0, q, np.ones(count), rng.uniform(-3, 3, count)])
    for row in wavelets:
        row[3] = 3000 ** rng.uniform() / compute_wavelet_snr(row, segment, weights)
    signal = compute_reference_wavelet_strain(wavelets, segment.frequencies)
    data = signal + draw_gaussian_noise(rng, weights)
    wavelet_set = WaveletSet(create_wavelet_prior(GlitchConfig(), segment, 0, weights * 1.3))
    wavelet_set.load_state(wavelets, data, weights)
    return segment, wavelets, wavelet_set, data


@settings(max_examples=25)
@given(
    seed=st.integers(0, 2**32), duration=st.sampled_from([4.0, 7.5, 32.0]), count=st.integers(1, 8)
)
def test_fast_likelihood_and_strain_match_the_reference(instruction_set, seed, duration, count):
    rng = np.random.default_rng(seed)
    segment, wavelets, wavelet_set, data = create_loud_problem(rng, duration, count)
    expected_ratio = compute_reference_log_ratio(wavelets, segment, data)
    assert wavelet_set.get_log_likelihood_ratio() == pytest.approx(expected_ratio, abs=5e-3)
    expected = compute_reference_wavelet_strain(wavelets, segment.frequencies)
    error = compute_wavelet_strain(wavelets, segment) - expected
    assert np.abs(error).max() < 1e-8 * np.abs(expected).max()


def test_cached_overlaps_remain_correct_after_births_and_deaths():
    rng = np.random.default_rng(5)
    segment, wavelets, wavelet_set, data = create_loud_problem(rng, 4.0, 8)
    sampler = create_sampler(wavelet_set, segment)
    counts = sampler.run(rng, 0.02, 5000, list(WAVELET_MOVE_WEIGHTS.values()))
    assert counts[:, 1].min() > 0
    expected = compute_reference_log_ratio(wavelet_set.get_rows(), segment, data)
    assert wavelet_set.get_log_likelihood_ratio() == pytest.approx(expected, abs=5e-3)
    assert not np.array_equal(wavelet_set.get_rows(), wavelets)


@pytest.mark.parametrize("duration", [4.0, 64.0])
def test_hamiltonian_move_is_accepted_for_loud_overlapping_wavelets(instruction_set, duration):
    """A wrong gradient would preserve the target distribution, but no move would be accepted."""
    segment = create_empty_segment(["L1"], duration, band=(16, 448))
    rng = np.random.default_rng(1)
    weights = segment.compute_weights(compute_psd_with_lines(segment))[0]
    prior = create_wavelet_prior(GlitchConfig(), segment, 0, weights * 1.3)
    shapes = [(0, 40, 9), (0.01, 44, 7), (0.005, 150, 0.8), (0.004, 200, 2), (-0.02, 42, 25)]
    wavelets = np.array([(2 + t, f, q, 1, t * 100) for t, f, q in shapes])
    wavelets[:, 3] = 300 / np.sqrt(prior.compute_squared_snrs(wavelets))
    signal = compute_reference_wavelet_strain(wavelets, segment.frequencies)
    data = signal + draw_gaussian_noise(rng, weights)
    wavelet_set = WaveletSet(prior)
    wavelet_set.load_state(wavelets, data, weights)
    counts = create_sampler(wavelet_set, segment).run(rng, 1, 100, select_move("glide", MOVE_NAMES))
    proposed, accepted = counts[MOVE_NAMES.index("glide")]
    assert accepted > proposed / 3
    expected = compute_reference_log_ratio(wavelet_set.get_rows(), segment, data)
    assert wavelet_set.get_log_likelihood_ratio() == pytest.approx(expected, abs=5e-3)


def test_reference_strain_is_the_transform_of_the_time_domain_formula():
    t = np.arange(4096) / 2048
    t0, f0, q, amplitude, phi = wavelet = (0.9, 40, 1.2, 3.0, 0.7)
    tau = q / (2 * np.pi * f0)
    series = amplitude * np.exp(-(((t - t0) / tau) ** 2)) * np.cos(2 * np.pi * f0 * (t - t0) + phi)
    expected = np.fft.rfft(series) / 2048
    strain = compute_reference_wavelet_strain([wavelet], np.fft.rfftfreq(4096, 1 / 2048))
    assert strain == pytest.approx(expected, abs=1e-12)
