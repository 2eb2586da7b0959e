import numpy as np
import pytest
from scipy import stats
from scipy.ndimage import uniform_filter1d

from chirpsieve.data.window import sample_window
from chirpsieve.products.normality import compute_anderson_darling, compute_anderson_darling_p_value
from chirpsieve.products.residuals import MIN_P_VALUE, run_residual_tests
from chirpsieve.waveforms.reference import compute_reference_wavelet_strain
from products.false_alarms import create_white_segment, draw_windowed_noise, simulate_p_values

SEGMENT = create_white_segment(4, (20, 256), notch=(58, 62))


@pytest.mark.parametrize(
    ("statistic", "expected"), [(1.933, 0.1), (2.492, 0.05), (3.878, 0.01), (0.774, 0.5)]
)
def test_p_values_match_the_published_percentage_points(statistic, expected):
    assert compute_anderson_darling_p_value(statistic) == pytest.approx(expected, rel=0.005)


def test_statistic_matches_scipy_for_a_known_distribution():
    values = np.random.default_rng(0).normal(0.1, 1.2, 300)
    known_parameters = {"loc": 0, "scale": 1}
    reference = stats.goodness_of_fit(
        stats.norm, values, known_params=known_parameters, n_mc_samples=1
    )
    assert compute_anderson_darling(values) == pytest.approx(reference.statistic)


def test_false_alarm_rates_match_the_significance_levels():
    p = simulate_p_values(SEGMENT, 1000)
    for level in (MIN_P_VALUE, 0.05):
        for count in (p < level).sum(axis=0):
            assert stats.binomtest(int(count), len(p), level).pvalue > 0.001
    assert stats.kstest(p[:, 1], "uniform").statistic < 0.08


def test_unsubtracted_glitch_of_snr_10_fails_the_excess_power_test():
    assert np.mean(simulate_p_values(SEGMENT, 100, snr=10)[:, 1] < MIN_P_VALUE) >= 0.97


@pytest.mark.parametrize("level", [0.7, 1.4])
def test_misscaled_psd_fails_the_anderson_darling_test(level):
    assert (simulate_p_values(SEGMENT, 20, psd=level)[:, 0] < MIN_P_VALUE).all()


def test_failures_are_localized_in_time_and_frequency():
    noise = draw_windowed_noise(np.random.default_rng(0), SEGMENT).strain
    f = SEGMENT.frequencies
    glitch = compute_reference_wavelet_strain(np.array([[1.3, 150, 10, 400, 0]]), f)
    excess = run_residual_tests(SEGMENT, noise + glitch, 1.0, 40)["H1"]["excess_power"]
    assert excess["time"] - SEGMENT.start == pytest.approx(1.3, abs=0.01)
    assert excess["frequency"] == pytest.approx(150, rel=0.1)

    tests = run_residual_tests(SEGMENT, noise, np.where((f >= 64) & (f < 128), 0.5, 1), 40)["H1"]
    worst = min(tests["anderson_darling"]["bands"], key=lambda band: band["p_value"])
    assert not tests["gaussian"]
    assert worst["band"] == [64, 127.75]
    assert worst["variance"] == pytest.approx(2, rel=0.2)


def test_leakage_of_a_loud_line_is_not_excess_power():
    """The PSD includes the leakage's power, but in time it is concentrated in the tapers."""
    segment, rate = create_white_segment(128, (20, 128)), 512
    t = np.arange(128 * rate) / rate
    line = np.fft.rfft(300 * np.cos(2 * np.pi * 100.3 * t) * sample_window(segment, t.size)) / rate
    line = line[segment.first_bin :][: segment.bin_count]
    psd = 1 + uniform_filter1d(2 * np.abs(line) ** 2 / segment.duration, 5)
    noise = draw_windowed_noise(np.random.default_rng(0), segment).strain
    excess = run_residual_tests(segment, noise + line, psd, 40)["H1"]["excess_power"]
    assert excess["p_value"] > MIN_P_VALUE
