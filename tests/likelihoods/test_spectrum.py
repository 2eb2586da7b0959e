import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from balance import select_move
from chirpsieve.config.models import NoiseConfig
from chirpsieve.models.joint.likelihood import compute_power, compute_reference_log_likelihood
from chirpsieve.models.noise.sampler import KNOT_MOVE_WEIGHTS, LINE_MOVE_WEIGHTS, SpectrumSampler
from chirpsieve.models.noise.spectrum import DetectorSpectrum, create_knot_grid
from chirpsieve.models.noise.state import SpectrumPrior, SpectrumState
from chirpsieve.moves.context import MoveContext
from chirpsieve.waveforms.approximant import compute_design_psd
from support import compute_psd_with_lines, create_empty_segment, draw_gaussian_noise


@settings(max_examples=10)
@given(seed=st.integers(0, 2**32), duration=st.sampled_from([1.0, 4.0, 13.0, 24.0]))
def test_incremental_updates_sum_to_the_reference_likelihood(instruction_set, seed, duration):
    rng = np.random.default_rng(seed)
    segment = create_empty_segment(["H1"], duration, band=(20, 203), notch=(100, 104))
    f, mask = segment.frequencies, segment.frequency_mask[0]
    true_psd = compute_psd_with_lines(segment)
    residual = draw_gaussian_noise(rng, segment.compute_weights(true_psd))
    grid = create_knot_grid(f[0], f[-1])
    upper_bound, penalty = 1.1 * compute_design_psd("H1", f), 0.1 * mask
    curves = np.array([0.2 * np.sin(f / 9), upper_bound, penalty])
    knot_table = np.array([grid, np.log(compute_design_psd("H1", grid)), np.full(grid.size, 0.3)])
    spectrum = DetectorSpectrum(NoiseConfig(), SpectrumPrior(knot_table, 0.1, curves), f, mask, 0.4)
    sampler = SpectrumSampler(spectrum, true_psd[0] / compute_design_psd("H1", f))
    # Neighbouring lines, which can merge or exchange their wings.
    triplet = [[60 + offset / duration, 0.2, 30] for offset in (-3, 0, 3)]
    lines = np.array([[f[0], 0.3, 1e4], [150, 1.5, 1e8], *triplet])
    initial_state = SpectrumState(spectrum.create_central_knots(), lines)
    periodogram = 2 * compute_power(residual[0]) / duration

    def compute_penalized_log_likelihood(state):
        psd = spectrum.compute_reference_psd(state)
        assert np.allclose(spectrum.compute_psd(state), psd, rtol=1e-9, atol=0)
        log_likelihood = compute_reference_log_likelihood(segment, residual, psd[None])
        return log_likelihood - penalty @ np.maximum(0, 1 - upper_bound / psd)

    initial_value = compute_penalized_log_likelihood(initial_state)
    updates = (sampler.update_knots, KNOT_MOVE_WEIGHTS), (sampler.update_lines, LINE_MOVE_WEIGHTS)
    for update, moves in updates:
        for weights in (moves.values(), *(select_move(move, moves) for move in moves)):
            context = MoveContext(1.0, rng)
            sampler.load_state(initial_state, periodogram, segment.window_power)
            update(context, 1500, dict(zip(moves, weights, strict=True)))
            (counts,) = context.acceptance_counts.values()
            assert counts[:, 1].sum() > 0
            delta = spectrum.kernel.delta_log_likelihood
            expected = compute_penalized_log_likelihood(sampler.get_state()) - initial_value
            assert delta == pytest.approx(expected, abs=1e-3)
