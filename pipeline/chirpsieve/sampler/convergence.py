"""Whether the ladders agree, and how many effective samples they hold."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

import numpy as np
from arviz_stats.base import array_stats
from scipy.stats import rankdata

from chirpsieve.models.model import ConvergenceRole
from chirpsieve.sampler.samples import Samples
from chirpsieve_kernels.arrays import FloatArray

R_HAT_LIMIT = 1.05
SECONDARY_TARGET = 100
# A ladder is an outlier if its mean rank differs from the median ladder's by this many standard
# errors, and by this many standard deviations.
_OUTLIER_ERRORS, _OUTLIER_SIGMAS = 5.0, 0.3


@dataclass
class Diagnostics:
    """After `sweep_count` sweeps, for each monitored column that is not constant."""

    sweep_count: int = 0
    effective_samples: dict[str, float] = field(default_factory=dict)
    r_hat: dict[str, float] = field(default_factory=dict)
    outlier_ladders: list[int] = field(default_factory=list)

    @property
    def max_r_hat(self) -> float:
        """Infinite if nothing has been assessed."""
        return max(self.r_hat.values(), default=math.inf)

    def find_limiting_quantity(self, targets: Mapping[str, int]) -> tuple[str, float]:
        """The column farthest from its entry in `targets`, and the fraction of that reached."""
        fractions = {name: count / targets[name] for name, count in self.effective_samples.items()}
        return min(fractions.items(), key=lambda item: item[1], default=("log_likelihood", 0.0))

    def has_converged(self, targets: Mapping[str, int]) -> bool:
        """Whether the ladders agree, and every column has its `targets` of effective samples."""
        ladders_agree = self.max_r_hat < R_HAT_LIMIT and not self.outlier_ladders
        return ladders_agree and self.find_limiting_quantity(targets)[1] >= 1


def assign_targets(roles: Mapping[str, ConvergenceRole], target: int) -> dict[str, int]:
    """By column, the effective samples needed: `target` for the highest of `roles`."""
    primary = max(roles.values())
    return {name: target if role == primary else SECONDARY_TARGET for name, role in roles.items()}


def compute_diagnostics(samples: Samples, names: Iterable[str]) -> Diagnostics:
    """The rank-normalised R-hat and bulk effective sample size of columns `names` of `samples`."""
    diagnostics, outliers = Diagnostics(samples.sweep_count), set()
    for name in names:
        values = samples.get_column(name)
        if np.ptp(values) == 0:
            continue
        values = values - np.median(values)
        with np.errstate(all="ignore"):
            diagnostics.effective_samples[name] = float(np.nan_to_num(array_stats.ess(values)))
            diagnostics.r_hat[name] = float(np.fmin(array_stats.rhat(values), 99))
            outliers |= _find_outlier_ladders(values)
    diagnostics.outlier_ladders = sorted(outliers)
    return diagnostics


def _find_outlier_ladders(values: FloatArray) -> set[int]:
    """R-hat hides a few outliers among many ladders. `values` are by ladder and row."""
    ranks = rankdata(values).reshape(values.shape)
    means = ranks.mean(axis=1) / ranks.std()
    deviations = np.abs(means - np.median(means))
    if deviations.max() <= _OUTLIER_SIGMAS:
        return set()
    error = 1 / np.sqrt(np.nanmedian(array_stats.ess(values[:, None], method="mean")))
    return set(np.flatnonzero(deviations > max(_OUTLIER_ERRORS * error, _OUTLIER_SIGMAS)).tolist())
