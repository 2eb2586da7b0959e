"""The detectors' calibration errors, as splines that multiply the binary's strain.

The factor is (1 + a) (2 + i p) / (2 - i p), with a and p cubic splines in ln f, as in bilby.
"""

import math
from collections.abc import Iterator

import numpy as np
from numpy.random import Generator
from scipy.interpolate import CubicSpline

from chirpsieve.data.segment import Segment
from chirpsieve.models.binary.state import CalibrationPrior
from chirpsieve.models.model import Columns
from chirpsieve.moves.context import MoveContext
from chirpsieve_kernels.arrays import ComplexArray, FloatArray
from chirpsieve_kernels.metropolis import accept_or_reject

CALIBRATION_GROUP, CALIBRATION_MOVE_WEIGHTS = "cbc/calibration", {"splines": 1.0}
# Of the preconditioned Crank-Nicolson proposals in one update. Very loud signals need the second.
_PCN_STEP_SIZES = (1.0, 0.4)


class CalibrationSplines:
    """The splines of the detector `name` at `frequencies` (Hz), with a `CalibrationPrior` `table`.

    Methods take `values`: a at the nodes, and then p.
    """

    def __init__(self, name: str, table: FloatArray, frequencies: FloatArray) -> None:
        self.nodes, self.means, self.sigmas = table[0], table[1:3], table[3:5]
        self.column_names = [
            f"recalib_{name}_{kind}_{i}"
            for kind in ("amplitude", "phase", "frequency")
            for i in range(self.nodes.size)
        ]
        # Outside the detector's band, the factor is that at the band's edge.
        log_frequencies = np.log(np.clip(frequencies, self.nodes[0], self.nodes[-1]))
        spline = CubicSpline(np.log(self.nodes), np.eye(self.nodes.size))
        self._basis = spline(log_frequencies).T.copy()
        self._central_factor = self.compute_factor(self.means)

    def compute_factor(self, values: FloatArray) -> ComplexArray:
        """The calibration factor for `values`, by bin."""
        amplitude, phase = values.reshape(2, -1) @ self._basis
        return (1 + amplitude) * (2 + 1j * phase) / (2 - 1j * phase)

    def compute_log_prior(self, values: FloatArray) -> float:
        """ln of the normalised Gaussian prior at `values`."""
        scores = (values.reshape(2, -1) - self.means) / self.sigmas
        return -float(np.sum(scores**2 / 2 + np.log(math.sqrt(2 * math.pi) * self.sigmas)))

    def update_values(
        self,
        values: FloatArray,
        overlap: ComplexArray,
        power: FloatArray,
        beta: float,
        rng: Generator,
    ) -> tuple[FloatArray, float, int]:
        """Take pCN steps about the conditional posterior of the factor linearised in the splines.

        Args:
            values: The current ones.
            overlap: By bin, the weighted data times the conjugate of the uncalibrated signal.
            power: By bin, that signal's weighted power.
            beta: The inverse temperature.
            rng: Draws the proposals.

        Returns:
            The new values, the change in ln L, and the number of accepted proposals.
        """
        central_power = power * np.abs(self._central_factor) ** 2
        slope = overlap * self._central_factor.conj() - central_power
        precisions = beta * (self._basis * central_power) @ self._basis.T
        precisions = precisions + np.eye(self.nodes.size) / self.sigmas[:, None] ** 2
        roots = np.linalg.cholesky(precisions).transpose(0, 2, 1)
        gradients = beta * np.array([slope.real, slope.imag]) @ self._basis.T
        center = self.means + np.linalg.solve(precisions, gradients[..., None])[..., 0]

        def evaluate_point(x: FloatArray, whitened: FloatArray) -> tuple[float, float]:
            """ln L, and ln of the target over the Gaussian approximation."""
            factor = self.compute_factor(x)
            log_likelihood = float(np.vdot(factor, overlap - power * factor / 2).real)
            log_target = beta * log_likelihood + self.compute_log_prior(x)
            return log_likelihood, log_target + float(np.sum(whitened**2)) / 2

        whitened = roots @ (values.reshape(2, -1) - center)[..., None]
        log_likelihood, log_weight = evaluate_point(values, whitened)
        initial_log_likelihood, accepted_count = log_likelihood, 0
        for step_size in _PCN_STEP_SIZES:
            new_whitened = math.sqrt(1 - step_size**2) * whitened
            new_whitened += step_size * rng.standard_normal(whitened.shape)
            proposed = center + np.linalg.solve(roots, new_whitened)[..., 0]
            new_log_likelihood, new_log_weight = evaluate_point(proposed, new_whitened)
            if accept_or_reject(rng, new_log_weight - log_weight):
                values, whitened = proposed.ravel(), new_whitened
                log_likelihood, log_weight = new_log_likelihood, new_log_weight
                accepted_count += 1
        return values, log_likelihood - initial_log_likelihood, accepted_count


class Calibration:
    """The splines of those detectors of `segment` that `prior` covers.

    Methods take `rows`, which is `BinaryState.calibration`, and arrays by detector and bin.
    """

    def __init__(self, segment: Segment, prior: CalibrationPrior) -> None:
        self.splines = {
            index: CalibrationSplines(name, prior.tables[name], segment.frequencies)
            for index, name in enumerate(segment.detectors)
            if name in prior.tables
        }

    def get_central_rows(self) -> FloatArray | None:
        """The prior's means."""
        return np.array([x.means.ravel() for x in self.splines.values()]) if self.splines else None

    def apply_calibration(self, rows: FloatArray | None, signal: ComplexArray) -> ComplexArray:
        """The `signal` (strain / Hz) as detectors with the errors in `rows` record it."""
        return signal if rows is None else signal * self._compute_factors(rows, signal)

    def remove_calibration(
        self, rows: FloatArray | None, strain: ComplexArray, weights: FloatArray
    ) -> tuple[ComplexArray, FloatArray]:
        """`strain` and `weights`, transformed so that the likelihood need not apply `rows`."""
        if rows is None:
            return strain, weights
        factors = self._compute_factors(rows, strain)
        return strain / factors, weights * np.abs(factors) ** 2

    def update_rows(
        self,
        rows: FloatArray,
        signal: ComplexArray,
        strain: ComplexArray,
        weights: FloatArray,
        context: MoveContext,
    ) -> tuple[FloatArray, float]:
        """Update `rows`, given the uncalibrated `signal`, the data `strain` and its `weights`.

        Returns:
            The new rows, drawn with `context`, and the change in ln L.
        """
        new_rows, delta_log_likelihood = [], 0.0
        for index, splines, values in self._pair_rows(rows):
            overlap = weights[index] * strain[index] * signal[index].conj()
            power = weights[index] * np.abs(signal[index]) ** 2
            row, delta, accepted_count = splines.update_values(
                values, overlap, power, context.beta, context.rng
            )
            context.add_counts(
                CALIBRATION_GROUP, np.array([[len(_PCN_STEP_SIZES), accepted_count]])
            )
            new_rows.append(row)
            delta_log_likelihood += delta
        return np.array(new_rows), delta_log_likelihood

    def compute_log_prior(self, rows: FloatArray) -> float:
        """ln of the normalised prior at `rows`."""
        return sum(x.compute_log_prior(values) for _, x, values in self._pair_rows(rows))

    def compute_columns(self, rows: FloatArray) -> Columns:
        """`rows` and the nodes' frequencies, with bilby's names."""
        return {
            name: value
            for _, splines, values in self._pair_rows(rows)
            for name, value in zip(splines.column_names, [*values, *splines.nodes], strict=True)
        }

    def _pair_rows(self, rows: FloatArray) -> Iterator[tuple[int, CalibrationSplines, FloatArray]]:
        return zip(self.splines, self.splines.values(), rows, strict=True)

    def _compute_factors(self, rows: FloatArray, like: ComplexArray) -> ComplexArray:
        factors = np.ones_like(like)
        for index, splines, values in self._pair_rows(rows):
            factors[index] = splines.compute_factor(values)
        return factors
