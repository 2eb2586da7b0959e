"""Independent random number streams, keyed by purpose and never by the rank that uses them."""

from enum import IntEnum

import numpy as np


class Stream(IntEnum):
    """The purpose of a stream. The values seed the generators, so they must never change."""

    SETUP = 0
    INITIALIZATION = 1
    CHAIN = 2
    SEARCH = 3


def create_rng(seed: int, stream: Stream, *indices: int) -> np.random.Generator:
    """Return the generator of `stream` for the run's `seed`.

    `indices`, such as a ladder index and a temperature index, select an independent substream.
    """
    seed_sequence = np.random.SeedSequence(seed, spawn_key=(int(stream), *indices))
    return np.random.Generator(np.random.PCG64(seed_sequence))
