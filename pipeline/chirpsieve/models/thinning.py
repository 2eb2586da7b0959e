"""Thinning a sequence of draws."""

from collections.abc import Sequence

import numpy as np


def thin_evenly[T](draws: Sequence[T], max_count: int) -> list[T]:
    """At most `max_count` evenly spaced `draws`, the first and the last among them."""
    indices = np.linspace(0, len(draws) - 1, min(max_count, len(draws))).astype(int)
    return [draws[index] for index in indices]
