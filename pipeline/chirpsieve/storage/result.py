"""result.h5: the samples, the draws, their reconstructions, and their provenance.

Every later release must read this layout, so it may gain entries but never change one. Reading it
needs no input data and no config schema: whatever needs a likelihood is stored computed.
"""

import json
import platform
from importlib.metadata import version
from pathlib import Path

import h5py
import numpy as np

from chirpsieve.data.segment import Segment
from chirpsieve.errors import InputError
from chirpsieve.io.atomic import write_atomically
from chirpsieve.io.names import RESULT_FILE
from chirpsieve.models.result import Reconstruction, Result
from chirpsieve.storage.arrays import Arrays, ModelCodec
from chirpsieve.storage.migrations import migrate_setup
from chirpsieve.waveforms.approximant import LALSIMULATION_VERSION
from chirpsieve_kernels.simd import dispatch

RESULT_FORMAT = 1
# Stored keys by field name: of a result's JSON attributes and datasets, and a segment's attributes.
_JSON_KEYS = {
    "config": "config",
    "summary": "summary",
    "versions": "versions",
    "checksums": "checksums",
    "injection": "injection",
}
_DATASET_KEYS = {
    "samples": "posterior_samples",
    "draw_ladders": "draws/ladder",
    "draw_sweeps": "draws/sweep",
    "psd_band": "psd/band",
    "fair_draw_psds": "psd/fair",
    "whitened": "segment/whitened",
}
_SEGMENT_KEYS = {
    "start": "start",
    "duration": "duration",
    "roll_off": "roll_off",
    "trigger_time": "trigger",
    "first_bin": "first_bin",
}


def get_versions() -> dict[str, str]:
    """The versions of all that can change the last bits of a sample."""
    packages = {name: version(name) for name in ("chirpsieve", "numpy", "scipy")}
    return packages | {
        "lalsimulation": LALSIMULATION_VERSION,
        "python": platform.python_version(),
        "instruction_set": dispatch.get_instruction_set(),
    }


def write_result(directory: Path, result: Result) -> None:
    """Write `result` atomically into `directory`."""
    segment = result.segment
    with write_atomically(directory / RESULT_FILE) as path, h5py.File(path, "w") as file:
        file.attrs.update(
            {key: json.dumps(getattr(result, name)) for name, key in _JSON_KEYS.items()},
            format_version=RESULT_FORMAT,
            status=result.status,
        )
        for name, key in _DATASET_KEYS.items():
            file[key] = getattr(result, name)
        file["posterior_samples"].attrs["status"] = result.status
        file["segment/strain"], file["segment/usable"] = segment.strain, segment.frequency_mask
        file["segment"].attrs.update(
            {key: getattr(segment, name) for name, key in _SEGMENT_KEYS.items()},
            detectors=segment.detectors,
        )
        signals = file.create_group("signals", track_order=True)
        for name, reconstruction in result.reconstructions.items():
            signals[f"{name}/band"] = reconstruction.band
            signals[f"{name}/fair"] = reconstruction.fair_draw
        _write_draws(file["draws"], list(map(ModelCodec.encode_parameters, result.draws)))
        _write_arrays(file.create_group("median_glitch"), result.median_glitches)
        _write_arrays(file.create_group("setup"), ModelCodec.encode_setup(result.setup))


def read_result(directory: Path) -> Result:
    """The result in the run `directory`, written by this release or an earlier one."""
    path = directory / RESULT_FILE
    if not directory.is_dir():
        raise InputError(f"{directory}: is not a run directory")
    if not path.exists():
        raise InputError(
            f"{directory}: holds no {RESULT_FILE}; "
            "for an unfinished run, `chirpsieve products` writes one"
        )
    try:
        with h5py.File(path) as file:
            if (found := file.attrs["format_version"]) > RESULT_FORMAT:
                raise InputError(f"{path}: has format {found}, which needs a newer chirpsieve")
            return _decode_result(file)
    except (OSError, KeyError, TypeError, ValueError) as error:
        raise InputError(f"{path}: is damaged, or is not a chirpsieve result: {error}") from error


def _decode_result(file: h5py.File) -> Result:
    attributes = {name: json.loads(file.attrs[key]) for name, key in _JSON_KEYS.items()}
    segment = Segment(
        detectors=tuple(file["segment"].attrs["detectors"]),
        strain=file["segment/strain"][:],
        frequency_mask=file["segment/usable"][:],
        **{name: file["segment"].attrs[key].item() for name, key in _SEGMENT_KEYS.items()},
    )
    codec = ModelCodec(attributes["config"]["models"], segment.detectors)
    setup = _read_arrays(file["setup"])
    migrate_setup(setup)
    return Result(
        status=file.attrs["status"],
        **attributes,
        **{name: file[key][:] for name, key in _DATASET_KEYS.items()},
        segment=segment,
        setup=codec.decode_setup(setup),
        draws=list(map(codec.decode_parameters, _read_draws(file["draws"]))),
        reconstructions={
            name: Reconstruction(group["band"][:], group["fair"][:])
            for name, group in file["signals"].items()
        },
        median_glitches=_read_arrays(file["median_glitch"]),
    )


def _write_draws(group: h5py.Group, draws: list[Arrays]) -> None:
    group.attrs["keys"] = json.dumps(list(draws[0]))
    for key, first in draws[0].items():
        rows = [np.atleast_2d(draw[key]) for draw in draws]
        group[f"{key}/counts"] = [len(part) for part in rows]
        group[f"{key}/rows"] = np.concatenate(rows)
        group[f"{key}/rows"].attrs["ndim"] = first.ndim


def _read_draws(group: h5py.Group) -> list[Arrays]:
    draws: list[Arrays] = [{} for _ in range(len(group["sweep"]))]
    for key in json.loads(group.attrs["keys"]):
        rows, counts = group[f"{key}/rows"], group[f"{key}/counts"][:]
        added_axes = (0,) * (2 - rows.attrs["ndim"])
        for draw, part in zip(draws, np.split(rows[:], np.cumsum(counts)[:-1]), strict=True):
            draw[key] = part[added_axes]
    return draws


def _write_arrays(group: h5py.Group, arrays: Arrays) -> None:
    """In one flat group, since one key may be a prefix of another."""
    for key, value in arrays.items():
        group[key.replace("/", ":")] = value


def _read_arrays(group: h5py.Group) -> Arrays:
    return {name.replace(":", "/"): item[...] for name, item in group.items()}
