"""Reversible-jump MCMC over one detector's knots and lines."""

import numpy as np

from chirpsieve.models.noise.spectrum import DetectorSpectrum
from chirpsieve.models.noise.state import SpectrumState
from chirpsieve.moves.context import MoveContext, MoveWeights
from chirpsieve.moves.delayed_acceptance import run_delayed_acceptance
from chirpsieve_kernels.arrays import FloatArray
from chirpsieve_kernels.noise import knot_sampler, line_sampler
from chirpsieve_kernels.noise.coarse_knots import CoarseKnotSurrogate

KNOT_MOVE_WEIGHTS = dict(zip(knot_sampler.MOVE_NAMES, (0.45, 0.4, 0.15), strict=True))
LINE_MOVE_WEIGHTS = dict(zip(line_sampler.MOVE_NAMES, (0.2, 0.3, 0.32, 0.13, 0.05), strict=True))
# The knots' surrogate likelihood groups bins over this width (Hz), if a group has enough bins.
_GROUP_WIDTH, _MIN_GROUP_SIZE = 0.25, 4
# Steps under that surrogate between two exact tests.
_BATCH_SIZE = 64


def get_group_size(duration: float) -> int:
    """How many bins of a segment of `duration` seconds the knots' moves treat as one."""
    size = round(_GROUP_WIDTH * duration)
    return size if size >= _MIN_GROUP_SIZE else 1


class SpectrumSampler:
    """Samples `spectrum`. On long segments, knots move by delayed acceptance on groups of bins.

    Args:
        spectrum: Its kernel holds the state.
        excess_power: A periodogram over the continuum, by bin, which guides the births of lines.
        group_prefix: Starts the names under which acceptance is counted.
    """

    def __init__(
        self, spectrum: DetectorSpectrum, excess_power: FloatArray, group_prefix: str = ""
    ) -> None:
        self.spectrum = spectrum
        self._knot_group, self._line_group = f"{group_prefix}/knots", f"{group_prefix}/lines"
        self.proposal_groups: dict[str, MoveWeights] = {
            self._knot_group: KNOT_MOVE_WEIGHTS,
            self._line_group: LINE_MOVE_WEIGHTS,
        }
        # More steps on a longer segment, to amortise the passes over its bins.
        self.steps_per_line = min(11 + spectrum.frequencies.size // 500, 250)
        self.knot_sampler = knot_sampler.KnotSampler(spectrum.kernel)
        self.line_sampler = line_sampler.LineSampler(spectrum.kernel, excess_power)
        self.knot_surrogate: CoarseKnotSurrogate | None = None
        if (group_size := get_group_size(1 / spectrum.bin_width)) > 1:
            central_psd = spectrum.prior.compute_central_psd(spectrum.frequencies)
            self.knot_surrogate = CoarseKnotSurrogate(spectrum.kernel, group_size, central_psd)

    def load_state(self, state: SpectrumState, power: FloatArray, log_weight: float) -> None:
        """Start from `state`, under ln L = -sum(`power` / S + `log_weight` ln S)."""
        self.spectrum.kernel.load_state(*state)
        self.spectrum.kernel.set_data(power, log_weight)

    def get_state(self) -> SpectrumState:
        """The current knots and lines."""
        return SpectrumState(*self.spectrum.kernel.get_rows())

    def update_knots(
        self, context: MoveContext, step_count: int, move_weights: MoveWeights = KNOT_MOVE_WEIGHTS
    ) -> None:
        """Take `step_count` steps of the knots with `move_weights`, counted in `context`."""
        if not (surrogate := self.knot_surrogate):
            context.run_sampler(self.knot_sampler, self._knot_group, move_weights, step_count)
            return
        surrogate.compute_summary_data()
        total = np.zeros((len(move_weights), 2), dtype=np.int64)
        for done in range(0, step_count, _BATCH_SIZE):
            batch_size = min(_BATCH_SIZE, step_count - done)
            counts, is_accepted = run_delayed_acceptance(
                surrogate, context, move_weights, batch_size
            )
            if not is_accepted:
                counts[:, 1] = 0
            total += counts
        context.add_counts(self._knot_group, total)

    def update_lines(
        self, context: MoveContext, step_count: int, move_weights: MoveWeights = LINE_MOVE_WEIGHTS
    ) -> None:
        """Take `step_count` steps of the lines with `move_weights`, counted in `context`."""
        context.run_sampler(self.line_sampler, self._line_group, move_weights, step_count)
