"""The residual tests on simulated noise. As a script, it prints the rates that the docs quote."""

from dataclasses import replace

import numpy as np

from chirpsieve.data.segment import Segment
from chirpsieve.products.residuals import MIN_P_VALUE, run_residual_tests
from chirpsieve.waveforms.formulas import compute_hann_ramp
from chirpsieve.waveforms.reference import compute_reference_wavelet_strain


def create_white_segment(duration, band, notch=(0, 0)):
    """Return an empty segment of `duration` (s) over `band`, without `notch` (Hz)."""
    first_bin, last_bin = (round(f * duration) for f in band)
    f = np.arange(first_bin, last_bin + 1) / duration
    mask = np.array([(f < notch[0]) | (f > notch[1])])
    return Segment(("H1",), 1e9, duration, 0.4, 1e9, first_bin, np.zeros(mask.shape, complex), mask)


def draw_windowed_noise(rng, segment):
    """Return `segment` with Tukey-windowed noise of unit PSD, drawn from `rng`."""
    count = 2 ** int(np.log2(segment.first_bin + segment.bin_count) + 2)
    rate, t = count / segment.duration, np.arange(count) * segment.duration / count
    series = rng.standard_normal(count) * np.sqrt(rate / 2)
    series *= compute_hann_ramp(np.minimum(t, segment.duration - t) / segment.roll_off)
    strain = np.fft.rfft(series)[segment.first_bin :][: segment.bin_count] / rate
    return replace(segment, strain=strain * segment.frequency_mask)


def draw_glitch(rng, segment, snr):
    """Draw a wavelet of `snr` in the band and the flat part of `segment`, with Q from 1 to 40."""
    frequency = np.exp(rng.uniform(*np.log(segment.frequencies[[0, -1]])))
    time = rng.uniform(0.5, segment.duration - 0.5)
    row = [time, frequency, 40 ** rng.random(), 1, rng.uniform(0, 2 * np.pi)]
    strain = (
        compute_reference_wavelet_strain(np.array([row]), segment.frequencies)
        * segment.frequency_mask
    )
    return strain * snr / np.sqrt(np.sum(segment.compute_weights(1.0) * np.abs(strain) ** 2))


def simulate_p_values(segment, trial_count, snr=0.0, psd=1.0, q_max=40):
    """Return the Anderson-Darling and excess-power p-values by trial. The tests assume `psd`."""
    rng, rows = np.random.default_rng(1), []
    for _ in range(trial_count):
        residual = draw_windowed_noise(rng, segment).strain + draw_glitch(rng, segment, snr)
        tests = run_residual_tests(segment, residual, psd, q_max)["H1"]
        rows.append([tests[name]["p_value"] for name in ("anderson_darling", "excess_power")])
    return np.array(rows)


def main():
    print("duration band Q trials | p < 0.05: AD, excess | fails: AD, excess, either")
    for duration, band, q_max, trial_count in [
        (4, (20, 448), 40, 3000),
        (8, (10, 448), 160, 500),
        (32, (20, 896), 40, 500),
    ]:
        p = simulate_p_values(create_white_segment(duration, band), trial_count, q_max=q_max)
        fails = p < MIN_P_VALUE
        rates = (p < 0.05).mean(axis=0), fails.mean(axis=0), fails.any(axis=1).mean()
        print(duration, band, q_max, trial_count, *rates)
    for fault in [{"snr": 6}, {"snr": 8}, {"snr": 10}, {"psd": 0.8}, {"psd": 1.25}]:
        p = simulate_p_values(create_white_segment(4, (20, 448)), 200, **fault)
        print("4 s with", fault, "fails:", np.mean(p.min(axis=1) < MIN_P_VALUE))


if __name__ == "__main__":
    main()
