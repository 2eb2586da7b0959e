"""Compact JSON digests of a run's outputs, read through documented interfaces only.

`scripts/freeze-runs` records them with the released package, and the tests with the current one.
"""

import csv
import hashlib

import h5py
import numpy as np
from gwpy.timeseries import TimeSeries

STRAIN_MODELS = ("cbc", "signal", "glitch", "arches")
CHANNELS = ("INPUT", "GLITCH", "SUBTRACTED")
# Options of `chirpsieve clean`, by the name under which their output is recorded.
CLEAN_OPTIONS = {"median": [], "draws": ["--draws", "2", "--seed", "3"]}


def digest_array(values):
    """The shape, the norm, and projections on fixed vectors, which depend on every element."""
    values = np.asarray(values, dtype=float)
    flat = values.ravel()
    vectors = np.cos(np.outer([0.0, 0.37, 1.9], np.arange(flat.size)))
    projections = vectors @ flat / np.sqrt(max(flat.size, 1))
    norm = float(np.linalg.norm(flat))
    return {"shape": list(values.shape), "norm": norm, "projections": projections.tolist()}


def digest_series(series):
    """A gwpy series' type, axis, unit and values."""
    return {
        "type": type(series).__name__,
        "axis": [float(series.x0.value), float(series.dx.value)],
        "unit": str(series.unit),
        "values": digest_array(series.value),
    }


def digest_band(band):
    return {level: digest_series(getattr(band, level)) for level in ("lower", "median", "upper")}


def digest_rows(rows, time_origin=0.0):
    """One digest for each column, as scales differ. `time_origin` (s) is taken off column 0."""
    return [digest_array(x - (0 if i else time_origin)) for i, x in enumerate(rows.T)]


def hash_columns(samples):
    """A checksum of each column of `samples`, for exact comparison."""
    return {
        name: hashlib.sha256(samples[name].astype("<f8").tobytes()).hexdigest()[:16]
        for name in samples.dtype.names
    }


def digest_run(run):
    """The value of each member of the `chirpsieve.Run` that applies to its models, by name."""
    models, detectors = run.config["models"], run.detectors
    trigger_time, draws = run.config["trigger_time"], (0, run.draws - 1)
    digest = {
        "status": run.status,
        "config": run.config,
        "summary": run.summary,
        "detectors": list(detectors),
        "samples": hash_columns(run.samples),
        "cosmology": run.cosmology,
        "draws": run.draws,
        "psd": {name: digest_band(run.psd(name)) for name in detectors},
        "whitened": {name: digest_series(run.whitened(name)) for name in detectors},
        "reconstruction": {
            f"{model} {name}": digest_band(run.reconstruction(model, name))
            for model in STRAIN_MODELS
            for name in detectors
            if model in models
        },
    }

    def digest_draws(function, indices):
        return {f"{name} {draw}": function(name, draw) for name in detectors for draw in indices}

    def digest_arches(name, draw):
        tracks, terms = run.arches(name, draw)
        return {"tracks": digest_rows(tracks, trigger_time), "terms": digest_rows(terms)}

    if "cbc" in models:
        digest["source_frame"] = {key: digest_array(x) for key, x in run.source_frame().items()}
    if "arches" in models:
        digest["arches"] = digest_draws(digest_arches, draws)
    if "glitch" in models:
        # Neither the rate nor the start is that of the run's data.
        like = TimeSeries(np.zeros(3000), t0=round(trigger_time) - 1.25, sample_rate=1000)
        digest["wavelets"] = digest_draws(
            lambda name, draw: digest_rows(run.wavelets(name, draw), trigger_time), draws
        )
        digest["glitch"] = digest_draws(
            lambda name, draw: digest_series(run.glitch(name, like, draw)), (None, *draws)
        )
        digest["cleaned"] = digest_draws(
            lambda name, draw: digest_series(run.cleaned(name, draw)), (None, draws[-1])
        )
    return digest


def digest_strain_files(directory):
    """The channels of each HDF5 file of cleaned strain below `directory`, by relative path."""
    digest = {}
    for path in sorted(directory.rglob("*_CHIRPSIEVE-*.hdf5")):
        with h5py.File(path) as file:
            digest[str(path.relative_to(directory))] = {
                "has_gwf": path.with_suffix(".gwf").exists(),
                **{x: digest_array(file[f"{path.name[2:4]}:CHIRPSIEVE-{x}"]) for x in CHANNELS},
            }
    return digest


def digest_psd_files(directory):
    return {path.name: digest_rows(np.loadtxt(path)) for path in sorted(directory.glob("*.dat"))}


def read_shifts(directory):
    """The rows of `chirpsieve compare`'s shifts.csv in `directory`, by run and parameter."""
    numeric_columns = ("5%", "median", "95%", "shift", "width_ratio", "ks_distance")
    with (directory / "shifts.csv").open(newline="") as file:
        return {
            f"{row['run']} {row['parameter']}": {"status": row["status"]}
            | {key: float(row[key]) for key in numeric_columns if row[key]}
            for row in csv.DictReader(file)
        }
