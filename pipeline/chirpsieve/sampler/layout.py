"""Which rank owns which chains."""

from dataclasses import dataclass


def get_default_ladder_count(rank_count: int, temperature_count: int) -> int:
    """Enough ladders of `temperature_count` chains to fill `rank_count` ranks, and at least two."""
    return max(2, rank_count // temperature_count)


@dataclass(frozen=True)
class Assignment:
    """A rank's chains: these temperatures of these ladders. Ranks of one `group` share ladders."""

    group: int
    ladder_indices: range
    temperature_indices: range


def assign_chains(
    rank: int, rank_count: int, ladder_count: int, temperature_count: int
) -> Assignment:
    """The chains of `rank`, out of `ladder_count` x `temperature_count` on `rank_count` ranks.

    A rank has whole ladders or part of one. If it had parts of two, each would wait for the other.
    """
    if rank_count <= ladder_count:
        return Assignment(
            rank, _partition(ladder_count, rank, rank_count), range(temperature_count)
        )
    active_count = min(rank_count, ladder_count * temperature_count)
    if rank >= active_count:
        return Assignment(ladder_count, range(0), range(0))
    ladder = next(
        i for i in range(ladder_count) if rank in _partition(active_count, i, ladder_count)
    )
    ranks = _partition(active_count, ladder, ladder_count)
    temperatures = _partition(temperature_count, ranks.index(rank), len(ranks))
    return Assignment(ladder, range(ladder, ladder + 1), temperatures)


def _partition(count: int, index: int, part_count: int) -> range:
    return range(count * index // part_count, count * (index + 1) // part_count)
