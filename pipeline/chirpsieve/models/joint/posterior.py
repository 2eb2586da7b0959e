"""The joint posterior of a run's models: its states, its table rows and its moves."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from chirpsieve.data.segment import Segment
from chirpsieve.models.joint.likelihood import compute_power, compute_reference_log_likelihood
from chirpsieve.models.joint.state import JointState
from chirpsieve.models.model import Columns, ConvergenceRole, Models, SpectrumModel, StrainModel
from chirpsieve.moves.protocol import IntermediateState, Move, Parameters, Traces
from chirpsieve_kernels.arrays import FloatArray


class JointPosterior:
    """The data as the sum of the models of strain and Gaussian noise.

    Args:
        segment: The conditioned data.
        models: By name, in scan order. At most one is a `SpectrumModel`.
        moves: In scan order.
        reference_psd: The PSD (1/Hz) by detector and bin, used if no model fits the spectrum.
    """

    def __init__(
        self,
        segment: Segment,
        models: Models,
        moves: Sequence[Move[Any]],
        reference_psd: FloatArray,
    ) -> None:
        self.segment, self.models, self.moves = segment, models, moves
        self.reference_psd = reference_psd
        self.strain_models = {k: x for k, x in models.items() if isinstance(x, StrainModel)}
        self.spectrum_model = next(
            (model for model in models.values() if isinstance(model, SpectrumModel)), None
        )

    @property
    def monitored_columns(self) -> dict[str, ConvergenceRole]:
        """The columns that must converge, with their roles."""
        return {"log_likelihood": ConvergenceRole.CONTINUOUS} | {
            name: role
            for model in self.models.values()
            for name, role in model.monitored_columns.items()
        }

    @property
    def integer_columns(self) -> set[str]:
        """The columns that are stored as integers."""
        return {name for model in self.models.values() for name in model.integer_columns}

    def fix_spectrum(self) -> JointPosterior:
        """A posterior that shares these models of strain and their moves, at the reference PSD."""
        moves = [move for move in self.moves if self.strain_models.keys() >= set(move.updates)]
        return JointPosterior(self.segment, self.strain_models, moves, self.reference_psd)

    def select_fiducial(self, traces: Traces) -> Parameters:
        """States on which to centre the fast likelihoods, from the cold chain's `traces`."""
        states = {name: x.select_fiducial(traces[name]) for name, x in self.strain_models.items()}
        return {name: state for name, state in states.items() if state is not None}

    def set_fiducial(self, fiducial: Parameters, refinement: int) -> None:
        """Centre the fast likelihoods on `fiducial`; a higher `refinement` is more accurate."""
        for name, model in self.strain_models.items():
            if name in fiducial:
                model.set_fiducial(fiducial[name], refinement)

    def compute_psd(self, parameters: Parameters) -> FloatArray:
        """The PSD (1/Hz) at `parameters`, by detector and bin."""
        if model := self.spectrum_model:
            return model.compute_psd(model.get_state(parameters))
        return self.reference_psd

    def evaluate_state(
        self, parameters: Parameters, reference_power: FloatArray | None = None
    ) -> JointState:
        """The state at `parameters`, on a ladder whose reference residual has `reference_power`."""
        psd = self.compute_psd(parameters)
        return JointState(
            self.segment,
            self.strain_models,
            self.spectrum_model,
            parameters,
            psd,
            self.segment.compute_weights(psd),
            reference_power,
            strains={},
        )

    def compute_row(self, state: JointState) -> Columns:
        """The posterior table's row for `state`."""
        mask = self.segment.frequency_mask
        log_psds = (np.log(state.psd) * mask).sum(axis=1)
        normalization = self.segment.window_power * log_psds.sum()
        row = {"log_likelihood": float(-state.compute_misfit() - normalization)}
        for name, model in self.strain_models.items():
            snrs = np.sqrt((state.weights * compute_power(state.get_strain(name))).sum(axis=1))
            row |= model.compute_columns(state.parameters[name], snrs)
        if spectrum := self.spectrum_model:
            mean_log_psds = log_psds / mask.sum(axis=1)
            row |= spectrum.compute_columns(spectrum.get_state(state.parameters), mean_log_psds)
        return row

    def update_row(self, row: Columns, step: IntermediateState) -> Columns:
        """The row after `step` of a multi-step move, given the `row` before its first step."""
        updated = row | {"log_likelihood": row["log_likelihood"] + step.delta_log_likelihood}
        for name, state in step.parameters.items():
            updated |= self.strain_models[name].compute_columns(state, step.snrs[name])
        return updated

    def compute_likelihood_errors(self, parameters: Parameters) -> list[float]:
        """Each fast likelihood's ln L at `parameters`, less the reference likelihood's."""
        fast = self.evaluate_state(parameters)
        psd = self.reference_psd
        if spectrum := self.spectrum_model:
            psd = spectrum.compute_reference_psd(spectrum.get_state(parameters))
        strains = {
            name: model.compute_reference_strain(parameters[name])
            for name, model in self.strain_models.items()
        }
        exact_state = replace(fast, strains=strains)

        def compute_without(names: tuple[str, ...]) -> float:
            residual = exact_state.compute_residual(keep=names)
            return compute_reference_log_likelihood(self.segment, residual, psd)

        exact = compute_without(())
        errors = [self.compute_row(fast)["log_likelihood"] - exact]
        for move in self.moves:
            if ratios := move.compute_log_likelihood_ratios(exact_state):
                baseline = compute_without(move.updates)
                errors += [baseline + ratio - exact for ratio in ratios]
        return errors
