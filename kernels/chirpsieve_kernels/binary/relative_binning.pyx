"""Relative binning: templates as slowly varying ratios to a fiducial waveform.

The waveform is computed at a few frequency nodes (the bin edges). Its best-fitting delay, phase and
norm are divided out, and the normalised ratio is interpolated to a grid that is fine enough for
time shifts and for the window:

    h(f) = fiducial_waveform(f) normalized_ratio(f) norm exp(i phase - 2 pi i f delay)
"""

import numpy as np

cimport cython
from libc.math cimport M_PI, atan2, cbrt, cos, pow, sin, sqrt

from chirpsieve_kernels.binary.source cimport INTRINSIC_SIZE, abs_squared
from chirpsieve_kernels.metropolis cimport square
from chirpsieve_kernels.simd.table cimport PADDING

cdef double SOLAR_MASS_SECONDS = 4.925490947641267e-06


cdef LinearPhase fit_linear_phase(
    const double complex* values, const double[::1] nodes, const double[::1] fit_weights
) noexcept:
    """Fit a line to the unwrapped phase of `values` on `nodes` (Hz). `fit_weights` sum to one."""
    cdef double phase = 0, mean_f = 0, mean_ff = 0, mean_phase = 0, mean_f_phase = 0, f, weight
    cdef double complex previous = 1, rotation
    cdef Py_ssize_t n
    for n in range(nodes.shape[0]):
        f, weight = nodes[n], fit_weights[n]
        if abs_squared(values[n]) > 0:
            rotation = values[n] * previous.conjugate()
            phase += atan2(rotation.imag, rotation.real)
            previous = values[n]
        mean_f += weight * f
        mean_ff += weight * f * f
        mean_phase += weight * phase
        mean_f_phase += weight * f * phase
    cdef double slope = (mean_f_phase - mean_f * mean_phase) / (mean_ff - square(mean_f))
    return LinearPhase(mean_phase - slope * mean_f, slope)


def estimate_delay(
    const double complex[::1] values, const double[::1] nodes, const double[::1] fit_weights
):
    """Return the delay (s) that best fits the phase of `values` on `nodes` (Hz).

    `fit_weights` are the nodes' least-squares weights, and sum to one.
    """
    if not values.shape[0] == nodes.shape[0] == fit_weights.shape[0]:
        raise ValueError("values, nodes and fit_weights must have the same length")
    return -fit_linear_phase(&values[0], nodes, fit_weights).slope / (2 * M_PI)


@cython.final
cdef class Template:
    """A normalised ratio on `grid_size` points, and the delay, phase and norm divided out of it."""

    def __init__(self, Py_ssize_t grid_size):
        self.normalized_ratio = np.zeros(grid_size, dtype=complex)


@cython.final
cdef class WaveformRatio:
    """Computes templates relative to a fiducial waveform.

    Args:
        waveform: Called with the six intrinsic parameters, returns h+ of a face-on binary at
            1 Mpc and zero phase, on `nodes`.
        nodes: The frequencies (Hz) at which the waveform is computed.
        fiducial_waveform: The fiducial waveform on `nodes`, with unit modulus.
        weights: The likelihood's weights, summed around each node.
        snr_fractions: Each node's fraction of the fiducial template's squared SNR.
        grid: The frequencies (Hz) to which ratios are interpolated.
        trigger_offset: The time (s) from the start of the window to the merger.
        roll_off: The duration (s) of the window's rising edge.
    """

    def __init__(
        self,
        waveform,
        nodes,
        fiducial_waveform,
        weights,
        snr_fractions,
        grid,
        trigger_offset,
        roll_off,
    ):
        self.waveform, self.nodes, self.fiducial_waveform = waveform, nodes, fiducial_waveform
        self.weights, self.snr_fractions = weights, snr_fractions
        self.trigger_offset, self.roll_off = trigger_offset, roll_off
        self.interpolator, self.grid_size = CubicInterpolator(nodes, grid), len(grid)
        self.ratio = np.zeros(len(nodes), dtype=complex)
        self.grid, self.grid_cube_roots = np.append(grid, np.zeros(PADDING)), np.cbrt(grid)

    def compute_normalized_ratio(self, const double[::1] intrinsic):
        """Return the normalised ratio on the grid, for the `intrinsic` parameters."""
        if intrinsic.shape[0] != INTRINSIC_SIZE:
            raise ValueError(f"intrinsic must have {INTRINSIC_SIZE} values")
        cdef Template template = Template(self.grid_size)
        self.compute_template(template, <const IntrinsicParameters*>&intrinsic[0])
        return np.asarray(template.normalized_ratio)

    cdef int compute_template(
        self, Template template, const IntrinsicParameters* intrinsic
    ) except -1:
        cdef const double complex[::1] h = self.waveform(
            intrinsic.chirp_mass,
            intrinsic.mass_ratio,
            intrinsic.spin_1,
            intrinsic.spin_2,
            intrinsic.lambda_1,
            intrinsic.lambda_2,
        )
        cdef Py_ssize_t n
        if h.shape[0] != self.nodes.shape[0]:
            raise ValueError("waveform must return one value per node")
        for n in range(h.shape[0]):
            self.ratio[n] = h[n] * self.fiducial_waveform[n].conjugate()
        self.normalize_ratio(template)
        self.interpolator.apply_forward(&self.ratio[0], &template.normalized_ratio[0])
        self.apply_window(template, intrinsic)
        return 0

    cdef void normalize_ratio(self, Template template) noexcept:
        """Divide the ratio by its norm and its linear phase, and store both in `template`."""
        cdef LinearPhase fit = fit_linear_phase(&self.ratio[0], self.nodes, self.snr_fractions)
        cdef double squared_norm = 0, angle
        cdef double complex factor
        cdef Py_ssize_t n
        for n in range(self.nodes.shape[0]):
            squared_norm += self.weights[n] * abs_squared(self.ratio[n])
        template.delay, template.phase = -fit.slope / (2 * M_PI), fit.intercept
        template.norm = sqrt(squared_norm) if squared_norm > 0 else 1
        for n in range(self.nodes.shape[0]):
            angle = template.phase + fit.slope * self.nodes[n]
            factor.real, factor.imag = cos(angle) / template.norm, -sin(angle) / template.norm
            self.ratio[n] = self.ratio[n] * factor

    cdef void apply_window(self, Template template, const IntrinsicParameters* intrinsic) noexcept:
        """Multiply `template` by the window at each frequency's stationary-phase time, at 2.5PN."""
        cdef double q = intrinsic.mass_ratio, eta = q / square(1 + q), v, time
        cdef double mass = intrinsic.chirp_mass * pow(eta, -0.6) * SOLAR_MASS_SECONDS
        cdef double spin_orbit = (
            (113 + 75 * q) * intrinsic.spin_1 + (113 * q + 75) * q * intrinsic.spin_2
        ) / (12 * square(1 + q))
        cdef double c2 = 743.0 / 252 + 11 * eta / 3, c3 = 1.6 * (spin_orbit - 4 * M_PI)
        cdef double c4 = 3058673.0 / 508032 + (5429.0 / 504 + 617 * eta / 72) * eta
        cdef double c5 = (13 * eta / 3 - 7729.0 / 252) * M_PI, velocity_scale = cbrt(M_PI * mass)
        cdef Py_ssize_t m
        for m in range(self.grid_size):
            v = velocity_scale * self.grid_cube_roots[m]
            time = self.trigger_offset - 5 * mass / (256 * eta * square(square(square(v)))) * (
                1 + v * v * (c2 + v * (c3 + v * (c4 + v * c5)))
            )
            if time >= self.roll_off:
                return
            template.normalized_ratio[m] = template.normalized_ratio[m] * (
                square(sin(M_PI / 2 * time / self.roll_off)) if time > 0 else 0
            )
