"""Writes and reads the files of glitch-subtracted strain."""

import math
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import h5py

from chirpsieve.data.strain import Strain
from chirpsieve.errors import InputError
from chirpsieve.io.atomic import write_atomically
from chirpsieve.io.names import CLEAN_DIRECTORY
from chirpsieve.products.frames import write_frames
from chirpsieve.products.subtraction import GlitchEstimate, get_complete_span
from chirpsieve_kernels.arrays import FloatArray

# Seconds written at a time, so that hours of data are held in memory only once.
_FRAME_DURATION = 64


def get_channel_name(detector: str, suffix: str) -> str:
    """The channel of `detector` whose `suffix` is INPUT, GLITCH or SUBTRACTED."""
    return f"{detector}:CHIRPSIEVE-{suffix}"


def write_cleaned_strain(
    directory: Path,
    detector: str,
    strain: Strain,
    estimate: GlitchEstimate,
    status: str,
    origin: str = "median",
) -> list[Path]:
    """Write the input, the glitch and their difference as GWF and gwpy's HDF5; return the paths.

    Args:
        directory: The output directory.
        detector: The detector's name.
        strain: The input.
        estimate: The glitch to subtract.
        status: The run's status, which both files record.
        origin: Which estimate this is, for the HDF5 file's attribute `glitch`.
    """
    glitch, start = estimate.compute_series(strain), math.floor(strain.start)
    stem = f"{detector[0]}-{detector}_CHIRPSIEVE-{start}-{math.ceil(strain.end) - start}"
    gwf_path, hdf5_path = directory / f"{stem}.gwf", directory / f"{stem}.hdf5"
    with write_atomically(gwf_path) as temporary_path:
        frames = _iterate_frames(detector, strain, glitch)
        write_frames(temporary_path, f"chirpsieve {status}", frames)
    with write_atomically(hdf5_path) as temporary_path, h5py.File(temporary_path, "w") as file:
        span = get_complete_span(estimate.segment)
        file.attrs.update(status=status, glitch=origin, complete_span=span)
        axis = {"x0": float(strain.start), "dx": 1 / strain.rate, "xunit": "s", "unit": ""}
        for channels in _iterate_frames(detector, strain, glitch):
            for name, chunk in channels.items():
                if name not in file:
                    file.create_dataset(name, glitch.shape, float, chunks=chunk.values.shape)
                    file[name].attrs.update(axis, name=name, channel=name)
                # Chunks that are never written read as zero, and take no space.
                if chunk.values.any():
                    first = strain.get_index(chunk.start)
                    file[name][first : first + chunk.values.size] = chunk.values
    return [gwf_path, hdf5_path]


def _iterate_frames(
    detector: str, strain: Strain, glitch: FloatArray
) -> Iterator[dict[str, Strain]]:
    step = round(_FRAME_DURATION * strain.rate)
    for first in range(0, glitch.size, step):
        chunk, model = strain.crop(first, first + step), glitch[first : first + step]
        series = {"INPUT": chunk.values, "GLITCH": model, "SUBTRACTED": chunk.values - model}
        yield {get_channel_name(detector, k): replace(chunk, values=x) for k, x in series.items()}


def read_input_strain(run_directory: Path, detector: str) -> Strain:
    """The analysed strain of `detector`, from its copy in the cleaned files of `run_directory`."""
    directory = run_directory / CLEAN_DIRECTORY
    if not (path := min(directory.glob(f"?-{detector}_CHIRPSIEVE-*.hdf5"), default=None)):
        raise InputError(f"{directory}: holds no HDF5 file of {detector}")
    try:
        with h5py.File(path) as file:
            series = file[get_channel_name(detector, "INPUT")]
            start, step = float(series.attrs["x0"]), float(series.attrs["dx"])
            return Strain(start, round(1 / step, 6), series[:])
    except (OSError, KeyError) as error:
        raise InputError(f"{path}: cannot be read: {error}") from error
