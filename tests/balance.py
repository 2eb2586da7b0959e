"""The detailed-balance test that every move must pass.

Draw a state from the prior and data from the state. The state is then a draw from the posterior,
and detailed balance makes it exchangeable with the state some steps later, so any statistic is as
likely to increase as to decrease. At beta = 0 this tests that the move preserves the prior.
"""

import numpy as np
from scipy.stats import rankdata

from support import draw_gaussian_noise

MAX_Z_SCORE = 4.5


def select_move(move, move_names):
    """Return move weights that enable only `move` among `move_names`."""
    return [float(name == move) for name in move_names]


def simulate_data(rng, signal, weights, beta):
    """Return data whose likelihood is L^beta. At `beta` = 0 they are independent of `signal`."""
    return (beta > 0) * signal + draw_gaussian_noise(rng, (beta or 1) * weights)


def measure_imbalance(run_trial, trial_count):
    """Return the largest drift as (statistic, z-score), and the fraction of trials that moved.

    `run_trial(rng)` returns two dictionaries of statistics: before the moves and after them. Each
    statistic is tested for a change of location and of spread.
    """
    rng = np.random.default_rng(2024)
    pairs = [run_trial(rng) for _ in range(trial_count)]
    scores, moved = {}, np.zeros(trial_count, dtype=bool)
    for name in pairs[0][0]:
        values = np.array([(before[name], after[name]) for before, after in pairs], dtype=float)
        changed = ~np.isclose(*values.T, rtol=1e-9, atol=0)
        moved |= changed
        ranks = (rankdata(values).reshape(values.shape) / values.size)[changed]
        for label, x in ((name, ranks), (f"spread of {name}", np.abs(ranks - 0.5))):
            change = x[:, 1] - x[:, 0]
            scores[label] = abs(change.sum()) / (np.linalg.norm(change) or 1)
    return max(scores.items(), key=lambda item: item[1]), moved.mean()


def assert_balanced(run_trial, trial_count):
    """Assert that no statistic drifts in `trial_count` trials; see `measure_imbalance`."""
    (name, score), moved_fraction = measure_imbalance(run_trial, trial_count)
    assert moved_fraction > 0.1, f"only {moved_fraction:.1%} of the trials moved, too few to test"
    assert score < MAX_Z_SCORE, f"{name} drifts by {score:.1f} standard errors"
