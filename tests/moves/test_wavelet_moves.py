from functools import partial

import numpy as np
import pytest

from balance import MAX_Z_SCORE, assert_balanced, measure_imbalance, select_move, simulate_data
from chirpsieve.config.models import GlitchConfig
from chirpsieve.models.wavelets.prior import create_wavelet_prior
from chirpsieve.models.wavelets.tiling import Tiling
from chirpsieve.waveforms.reference import compute_reference_wavelet_strain
from chirpsieve_kernels.wavelets.proposals import BirthMap
from chirpsieve_kernels.wavelets.sampler import MOVE_NAMES, WaveletSampler
from chirpsieve_kernels.wavelets.wavelet_set import WaveletSet
from priors import compute_wavelet_snr, draw_glitch_snr, draw_wavelets
from support import create_empty_segment

# Small enough that wavelets overlap, and that long ones reach the segment's ends.
SEGMENT = create_empty_segment(["H1"], duration=1.0, band=(8, 48), notch=(29.5, 32.5))
FREQUENCIES = SEGMENT.frequencies
PRIOR_WEIGHTS = SEGMENT.frequency_mask[0] / (1 + (15 / FREQUENCIES) ** 6)
WEIGHTS = PRIOR_WEIGHTS * (0.02 + 0.03 * np.sin(FREQUENCIES / 5) ** 2)
ALL_MOVES = [0.05 if move == "glide" else 1 for move in MOVE_NAMES]


def compute_statistics(wavelets, data):
    residual = data - compute_reference_wavelet_strain(wavelets, FREQUENCIES)
    totals = {"count": len(wavelets), "misfit": np.sum(WEIGHTS * np.abs(residual) ** 2)}
    t0, f0, q, _, phase = wavelets.T
    values = {
        "t0": t0,
        "t0 from the midpoint": np.abs(t0 - 0.5),
        "f0": f0,
        "Q": q,
        "tau": q / f0,
        "phase": np.cos(2 * phase),
        "SNR": np.log([compute_wavelet_snr(row, SEGMENT, PRIOR_WEIGHTS) for row in wavelets]),
        "separation": np.abs(f0 - f0[:, None]) + 20 * np.abs(t0 - t0[:, None]),
    }
    return totals | {name: x.mean() if x.size else 0 for name, x in values.items()}


def create_trial(
    move_weights, beta, q_max, max_count, step_count, true_q_max=None, snr_max=None, window=None
):
    settings = GlitchConfig(q_max=q_max, max_wavelets=max_count, snr_max=snr_max, window=window)
    bounds = partial(draw_glitch_snr, max_snr=snr_max or np.inf), window or (-np.inf, np.inf)
    wavelet_set = WaveletSet(create_wavelet_prior(settings, SEGMENT, 0, PRIOR_WEIGHTS))
    tiling = Tiling(SEGMENT, 0, q_max)
    cell_weights = tiling.volumes * np.exp(1.5 * np.sin(np.arange(tiling.volumes.size) / 9))
    peaks = np.array([[0.3, 20, q_max / 2], [0.35, 24, q_max / 3], [0.8, 40, q_max]])
    birth_map = BirthMap(tiling.rows, cell_weights, SEGMENT.duration, peaks)
    sampler = WaveletSampler(wavelet_set, birth_map)

    def run_trial(rng):
        before = draw_wavelets(rng, SEGMENT, PRIOR_WEIGHTS, true_q_max or q_max, max_count, *bounds)
        signal = compute_reference_wavelet_strain(before, FREQUENCIES)
        data = simulate_data(rng, signal, WEIGHTS, beta)
        wavelet_set.load_state(before, data, WEIGHTS)
        sampler.run(rng, beta, step_count, move_weights)
        return compute_statistics(before, data), compute_statistics(wavelet_set.get_rows(), data)

    return run_trial


@pytest.mark.parametrize("q_max", [1.5, 30], ids=["short", "long"])
@pytest.mark.parametrize("beta", [0, 0.6], ids=["prior", "posterior"])
@pytest.mark.parametrize("move", MOVE_NAMES)
def test_move_preserves_its_target(move, beta, q_max):
    # One Hamiltonian move takes about twenty leapfrog steps.
    step_count = 20 if move == "glide" else 400
    move_weights = select_move(move, MOVE_NAMES)
    assert_balanced(create_trial(move_weights, beta, q_max, 3, step_count), 2500)


def test_moves_preserve_their_target_with_more_neighbors_than_are_marginalized():
    assert_balanced(create_trial(ALL_MOVES, 0.6, q_max=6, max_count=24, step_count=60), 700)


@pytest.mark.parametrize("beta", [0, 0.6], ids=["prior", "posterior"])
def test_moves_preserve_a_target_truncated_in_time_and_snr(beta):
    window = (0.05 - SEGMENT.trigger_offset, 0.3 - SEGMENT.trigger_offset)
    run_trial = create_trial(
        ALL_MOVES, beta, q_max=30, max_count=3, step_count=400, snr_max=20, window=window
    )
    assert_balanced(run_trial, 2500)


def test_balance_test_detects_a_wrong_target():
    run_trial = create_trial(ALL_MOVES, 0, q_max=30, max_count=3, step_count=100, true_q_max=26)
    (_, z_score), _ = measure_imbalance(run_trial, 2500)
    assert z_score > MAX_Z_SCORE
