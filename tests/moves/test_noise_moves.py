import numpy as np
import pytest

from balance import assert_balanced, select_move
from chirpsieve.config.models import NoiseConfig
from chirpsieve.models.noise.sampler import KNOT_MOVE_WEIGHTS, LINE_MOVE_WEIGHTS, SpectrumSampler
from chirpsieve.models.noise.spectrum import DetectorSpectrum, create_knot_grid
from chirpsieve.models.noise.state import SpectrumPrior
from chirpsieve.moves.context import MoveContext
from priors import compute_penalty, draw_spectrum


def create_problem(duration, f_high, max_lines):
    f = np.arange(20, f_high, 1 / duration)
    grid, mask = create_knot_grid(f[0], f[-1]), np.abs(f - (f_high - 4)) > 0.4
    penalty = 0.32 / duration * (f < 27) * mask
    curves = np.array([np.sin(f), 1.2 * np.exp(np.sin(f) + np.cos(f / 3)), penalty])
    knot_table = np.array([grid, np.cos(grid / 3), np.linspace(0.15, 0.6, grid.size)])
    settings = NoiseConfig(max_knots=11, max_lines=max_lines)
    spectrum = DetectorSpectrum(settings, SpectrumPrior(knot_table, 0.2, curves), f, mask, 0.4)
    return SpectrumSampler(spectrum, excess_power=1 + 3 * np.sin(f) ** 8), max_lines


PROBLEMS = {
    "short": create_problem(4, 34, max_lines=3),
    # Uses delayed acceptance: on groups of bins for knots, and on the core bins for lines.
    "long": create_problem(16, 34, max_lines=3),
    "crowded": create_problem(8, 26, max_lines=8),
}
UPDATES = {
    "knots": (SpectrumSampler.update_knots, KNOT_MOVE_WEIGHTS),
    "lines": (SpectrumSampler.update_lines, LINE_MOVE_WEIGHTS),
}
CASES = [
    *((problem, "knots", move) for problem in ("short", "long") for move in KNOT_MOVE_WEIGHTS),
    *(("long", "lines", move) for move in ("line_jump", "line_step")),
    *(("crowded", "lines", move) for move in LINE_MOVE_WEIGHTS),
]


def compute_statistics(spectrum, state, power):
    psd, prior, (knots, lines) = spectrum.compute_psd(state), spectrum.prior, state
    offsets = knots[:, 1] - np.interp(knots[:, 0], prior.knot_grid, prior.knot_means)
    frequency, width, contrast = lines.T
    values = {
        "knot frequency": knots[:, 0],
        "knot spacing": np.diff(knots[:, 0]) ** 2,
        "knot offset": offsets,
        "knot offset magnitude": np.abs(offsets),
        "line frequency": frequency,
        "line birth weight": np.sin(frequency) ** 8,
        "line clustering": np.abs(frequency - frequency[:, None]) < 1,
        "line wings": np.log(contrast * width**2) ** 2,
        "line width": np.log(width),
        "line contrast": np.log(contrast),
        "log PSD": np.log(psd),
        # The moves ignore the masked bins, whose power therefore favours the initial state.
        "misfit": (power / psd + np.log(psd))[spectrum.frequency_mask],
    }
    means = {name: x.mean() if x.size else 0 for name, x in values.items()}
    totals = {"knots": len(knots), "lines": len(lines), "penalty": compute_penalty(prior, psd)}
    return means | totals


@pytest.mark.parametrize("log_weight", [0, 0.8], ids=["prior", "posterior"])
@pytest.mark.parametrize(("problem", "component", "move"), CASES)
def test_move_preserves_its_target(problem, component, move, log_weight):
    (sampler, max_lines), (update, moves) = PROBLEMS[problem], UPDATES[component]
    spectrum, move_weights = (
        sampler.spectrum,
        dict(zip(moves, select_move(move, moves), strict=True)),
    )
    step_count = 3000 if move.startswith("line_split") else 200

    def run_trial(rng):
        before = draw_spectrum(rng, spectrum, max_lines)
        # The distribution for which ln L = -(power / S + log_weight ln S).
        power = spectrum.compute_psd(before) * rng.gamma(log_weight, size=spectrum.frequencies.size)
        sampler.load_state(before, power, log_weight)
        update(sampler, MoveContext(1.0, rng), step_count, move_weights)
        after = sampler.get_state()
        return tuple(compute_statistics(spectrum, state, power) for state in (before, after))

    assert_balanced(run_trial, 2500)
