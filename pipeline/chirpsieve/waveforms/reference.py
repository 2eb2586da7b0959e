"""Reference implementations of a binary's and a wavelet's strain, direct from the formulas.

Injections and the reference likelihood use them. They share no code with the kernels.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from chirpsieve.waveforms.approximant import ORBIT_FRAME, Approximant
from chirpsieve.waveforms.detectors import compute_antenna_response
from chirpsieve.waveforms.formulas import compute_chirp_time, compute_hann_ramp
from chirpsieve_kernels.arrays import ComplexArray, FloatArray

_WAVEFORM_ARGUMENTS = (
    "mass_1",
    "mass_2",
    "spin_1z",
    "spin_2z",
    "lambda_1",
    "lambda_2",
    "luminosity_distance",
)


def compute_harmonic_window(
    frequencies: FloatArray,
    order: int,
    binary: Mapping[str, float],
    trigger_offset: float,
    roll_off: float,
) -> FloatArray:
    """Return the time window's value when a harmonic passes each frequency.

    Args:
        frequencies: In Hz.
        order: The |m| of the harmonic's modes.
        binary: The masses (solar masses) and aligned spins, under bilby's names.
        trigger_offset: Seconds from the start of the window to the merger.
        roll_off: Seconds over which the window rises.
    """
    chirp_time = compute_chirp_time(2 * frequencies / order, binary)
    return compute_hann_ramp((trigger_offset - chirp_time) / roll_off)


def compute_reference_binary_strain(
    approximant: Approximant,
    binary: Mapping[str, float],
    detectors: Sequence[str],
    frequencies: FloatArray,
    *,
    merger_time: float,
    duration: float,
    trigger_offset: float,
    roll_off: float,
) -> ComplexArray:
    """Return the Fourier transform (strain / Hz) of a binary's signal, by detector and frequency.

    Args:
        approximant: The waveform model.
        binary: The parameters under bilby's names, and those of `ORBIT_FRAME` if it precesses.
        detectors: The detectors' names.
        frequencies: Increasing multiples of 1 / `duration`, in Hz.
        merger_time: Seconds from the start of the data to the geocentric merger. It is passed
            separately because a GPS time has too little precision.
        duration: The length of the data, in seconds.
        trigger_offset: Seconds before the merger at which the window starts to rise. The window
            prevents the inspiral from wrapping around.
        roll_off: Seconds over which the window rises.
    """
    iota, *in_plane = (binary.get(name, 0.0) for name in ORBIT_FRAME)
    orientation = iota if "iota" in binary else binary["theta_jn"], binary["phase"]
    generate_harmonics = approximant.create_harmonic_generator(frequencies, duration)
    harmonics = generate_harmonics(
        *(binary[name] for name in _WAVEFORM_ARGUMENTS), *orientation, in_plane=in_plane
    )
    plus, cross = np.sum(
        [
            harmonic * compute_harmonic_window(frequencies, order, binary, trigger_offset, roll_off)
            for order, harmonic in zip(approximant.orders, harmonics, strict=True)
        ],
        axis=0,
    )
    strains = []
    for detector in detectors:
        f_plus, f_cross, delay = compute_antenna_response(detector, binary)
        time_shift = np.exp(-2j * np.pi * frequencies * (merger_time + delay))
        strains.append((f_plus * plus + f_cross * cross) * time_shift)
    return np.array(strains)


def compute_reference_wavelet_strain(wavelets: FloatArray, frequencies: FloatArray) -> ComplexArray:
    """Return the Fourier transform (strain / Hz) of the sum of `wavelets` at `frequencies` (Hz).

    Each row of `wavelets` is t0 (s), f0 (Hz), Q, the amplitude and the phase (rad).
    """
    strain = np.zeros(frequencies.size, dtype=complex)
    for t0, f0, q, amplitude, phi in wavelets:
        tau = q / (2 * np.pi * f0)
        lobes = np.exp(1j * phi) * np.exp(-((np.pi * tau * (frequencies - f0)) ** 2))
        lobes += np.exp(-1j * phi) * np.exp(-((np.pi * tau * (frequencies + f0)) ** 2))
        strain += (
            np.sqrt(np.pi) * tau * amplitude / 2 * lobes * np.exp(-2j * np.pi * frequencies * t0)
        )
    return strain
