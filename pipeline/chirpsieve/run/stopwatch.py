"""The master's wall-clock time by phase. It is only logged, and never affects a decision."""

import time
from collections import defaultdict
from typing import override


class Stopwatch:
    """Accumulates elapsed seconds by phase. `str()` lists the totals."""

    def __init__(self) -> None:
        self._seconds_by_phase: dict[str, float] = defaultdict(float)
        self._phase_start_time = time.monotonic()

    def record_phase(self, phase: str) -> None:
        """Add the time since the previous call, or since construction, to the total of `phase`."""
        now = time.monotonic()
        self._seconds_by_phase[phase] += now - self._phase_start_time
        self._phase_start_time = now

    @override
    def __str__(self) -> str:
        totals = self._seconds_by_phase.items()
        return ", ".join(f"{phase} {seconds:.2f}" for phase, seconds in totals)
