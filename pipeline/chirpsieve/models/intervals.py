"""Credible intervals, and values rounded to suit them."""

import math

import numpy as np

from chirpsieve_kernels.arrays import FloatArray, IntArray

# The quantiles of the central 90% interval's lower end, the median and the upper end.
CREDIBLE_LEVELS = (0.05, 0.5, 0.95)

# The values at `CREDIBLE_LEVELS`, under the keys "5%", "median" and "95%".
type Interval = dict[str, float]


def compute_interval(samples: FloatArray | IntArray) -> Interval:
    """The median and the central 90% interval of `samples`."""
    quantiles = np.quantile(samples, CREDIBLE_LEVELS).tolist()
    return dict(zip(("5%", "median", "95%"), quantiles, strict=True))


def format_value(value: float, interval: Interval) -> str:
    """`value`, rounded to the second significant digit of the half-width of `interval`."""
    half_width = (interval["95%"] - interval["5%"]) / 2
    if not half_width:
        return f"{value:g}"
    decimals = 1 - math.floor(math.log10(half_width))
    return f"{round(value, decimals) + 0.0:.{max(decimals, 0)}f}"


def typeset_value(value: float, interval: Interval) -> str:
    """`value`, rounded by `format_value` to suit `interval`, with a typographic minus sign."""
    return format_value(value, interval).replace("-", "\N{MINUS SIGN}")
