"""Pointwise quantiles over draws, in bounded memory."""

from collections.abc import Callable, Sequence

import numpy as np

from chirpsieve.models.thinning import thin_evenly
from chirpsieve_kernels.arrays import FloatArray

# Long segments use fewer draws, so that about `_TARGET_VALUE_COUNT` values are computed.
_MAX_DRAWS, _MIN_DRAWS, _TARGET_VALUE_COUNT = 199, 39, 25_000_000
_MAX_BUFFER_SIZE = 43_000_000


def compute_pointwise_quantiles[Draw](
    draws: Sequence[Draw],
    evaluate: Callable[[Draw], FloatArray],
    levels: Sequence[float],
    max_buffer_size: int = _MAX_BUFFER_SIZE,
) -> FloatArray:
    """Quantiles in single precision, indexed by level and then as the evaluated array.

    Args:
        draws: Thinned evenly to between 39 and 199.
        evaluate: Computes a draw's array, whose values must be of order one.
        levels: From 0 to 1.
        max_buffer_size: The values held at once. Beyond it, the array is processed in chunks, and
            the draws are evaluated again for each.
    """
    first = evaluate(draws[0])
    count = np.clip(_TARGET_VALUE_COUNT // first.size, _MIN_DRAWS, _MAX_DRAWS)
    selected = thin_evenly(draws, int(count))
    # Weibull's plotting positions, which give a band from few draws its nominal coverage.
    ranks = np.clip(np.array(levels) * (len(selected) + 1) - 1, 0, len(selected) - 1)
    below, above = np.floor(ranks).astype(int), np.ceil(ranks).astype(int)
    quantiles = np.empty((len(levels), first.size), dtype=np.float32)
    step = min(max_buffer_size // len(selected), first.size)
    buffer = np.empty((len(selected), step), dtype=np.float32)
    for start in range(0, first.size, step):
        values = buffer[:, : first.size - start]
        for row, draw in zip(values, selected, strict=True):
            row[:] = evaluate(draw).reshape(-1)[start : start + step]
        # Several times faster than numpy.quantile, and makes no copy.
        values.sort(axis=0)
        for row, low, high, fraction in zip(quantiles, below, above, ranks - below, strict=True):
            row[start : start + step] = values[low] + fraction * (values[high] - values[low])
    return quantiles.reshape(len(levels), *first.shape)
