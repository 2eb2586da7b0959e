"""A work queue with no dispatcher: a group claims an event by creating its file exclusively.

A dispatcher rank would either be idle, or block the other groups while it sampled.
"""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from chirpsieve.catalogue.event import Event


@dataclass(frozen=True)
class EventQueue:
    """Distributes `events` over `group_count` groups of ranks.

    Group g starts with event g, and claims later events with files in `claims_directory`.
    A single group needs no claim files.
    """

    events: list[Event]
    group_count: int
    claims_directory: Path

    @contextmanager
    def open(self) -> Iterator[None]:
        """Create `claims_directory` for the block, discarding a killed job's. Master only."""
        if self.group_count > 1:
            shutil.rmtree(self.claims_directory, ignore_errors=True)
            self.claims_directory.mkdir()
        yield
        if self.group_count > 1:
            shutil.rmtree(self.claims_directory, ignore_errors=True)

    def claim_events(self, group_index: int) -> Iterator[Event]:
        """Yield the events of the group `group_index`, claiming each when it is requested."""
        yield from self.events[group_index : group_index + 1]
        for index in range(self.group_count, len(self.events)):
            try:
                if self.group_count > 1:
                    (self.claims_directory / str(index)).touch(exist_ok=False)
            except FileExistsError:
                continue
            yield self.events[index]

    def get_group_index(self, rank: int, rank_count: int) -> int:
        """Return the group of `rank`, one of `rank_count` ranks.

        A group's ranks are consecutive, so they tend to share a node. Larger groups come first.
        """
        size, remainder = divmod(rank_count, self.group_count)
        return max(rank // (size + 1), (rank - remainder) // size)
