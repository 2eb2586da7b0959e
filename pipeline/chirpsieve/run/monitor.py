"""Reports a run's progress to the display and to status.json."""

import math
import time
from pathlib import Path

from chirpsieve.io.json_files import write_json
from chirpsieve.io.names import STATUS_FILE
from chirpsieve.models.joint.posterior import JointPosterior
from chirpsieve.run.display import Display
from chirpsieve.sampler.progress import Action
from chirpsieve.sampler.scheduler import Scheduler
from chirpsieve.sampler.statistics import collect_statistics
from chirpsieve.storage.run_state import RunState

# In seconds.
_WRITE_INTERVAL = 2


class Monitor:
    """Shows on `display`, and writes into `directory`, how `scheduler` samples `posterior`."""

    def __init__(
        self,
        directory: Path,
        display: Display,
        state: RunState,
        scheduler: Scheduler,
        posterior: JointPosterior,
    ) -> None:
        self._path, self._display = directory / STATUS_FILE, display
        self._state, self._scheduler, self._posterior = state, scheduler, posterior
        self._write_time = -math.inf
        # The clock and the sweep count when this job began to sample.
        self._sampling_origin: tuple[float, int] | None = None

    def describe_progress(self) -> str:
        """One line on the current phase and the limiting quantity."""
        scheduler, progress = self._scheduler, self._scheduler.progress
        diagnostics = progress.diagnostics
        if progress.action == Action.INITIALIZE:
            return "searching for starting points"
        text = f"sweep {scheduler.samples.sweep_count}"
        if progress.in_warmup:
            text = f"warming up, sweep {progress.warmup_sweeps}"
        elif diagnostics.effective_samples:
            name, _ = diagnostics.find_limiting_quantity(scheduler.targets)
            count = diagnostics.effective_samples[name]
            text = f"{count:.0f} of {scheduler.targets[name]} effective samples ({name})"
        return text + (f", R-hat {diagnostics.max_r_hat:.3f}" if diagnostics.r_hat else "")

    def report_progress(self, force: bool = False) -> None:
        """Update the display, and status.json if that is due or `force` is set."""
        fraction, seconds_left = self._estimate_completion()
        self._display.show_progress(self.describe_progress(), fraction, seconds_left)
        if force or time.monotonic() - self._write_time >= _WRITE_INTERVAL:
            status = {
                "name": self._state.config.name,
                "status": self._scheduler.status,
                "progress": self.describe_progress(),
                "seconds_left": seconds_left,
                "cpu_seconds": self._state.cpu_seconds,
            } | collect_statistics(self._scheduler, self._posterior)
            write_json(self._path, status, durable=False)
            self._write_time = time.monotonic()

    def _estimate_completion(self) -> tuple[float, float | None]:
        """The fraction of the sampling that is done, and the seconds left at this job's rate."""
        scheduler, done = self._scheduler, self._scheduler.samples.sweep_count
        if scheduler.progress.in_warmup:
            self._sampling_origin = None
            return 0.0, None
        self._sampling_origin = self._sampling_origin or (time.monotonic(), done)
        origin_time, origin_sweeps = self._sampling_origin
        diagnostics = scheduler.progress.diagnostics
        _, reached = diagnostics.find_limiting_quantity(scheduler.targets)
        if not reached:
            return 0.0, None
        needed = max(done, min(diagnostics.sweep_count / reached, scheduler.settings.max_sweeps))
        if done <= origin_sweeps:
            return done / needed, None
        seconds_per_sweep = (time.monotonic() - origin_time) / (done - origin_sweeps)
        return done / needed, seconds_per_sweep * (needed - done)
