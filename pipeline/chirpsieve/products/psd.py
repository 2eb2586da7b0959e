"""Writes the median PSDs as text files for other tools."""

from pathlib import Path

import numpy as np

from chirpsieve.config.schema import Config
from chirpsieve.io.atomic import write_atomically
from chirpsieve.models.result import Result


def write_psds(directory: Path, config: Config, result: Result) -> list[Path]:
    """Write each median PSD of `result` to `directory`, and return the paths.

    The columns are Hz and 1/Hz, from at or below f_low in `config` to at or above f_high.
    """
    segment, paths = result.segment, []
    for (name, detector), psd in zip(config.detectors.items(), result.median_psds, strict=True):
        low, high = np.array(detector.band) * segment.duration
        f = np.arange(np.floor(low), np.ceil(high) + 1) / segment.duration
        values = np.column_stack([f, np.interp(f, segment.frequencies, psd)]).ravel().tolist()
        header = "" if result.status == "converged" else f"# {result.status}\n"
        paths.append(directory / f"{name}.dat")
        with write_atomically(paths[-1]) as temporary_path:
            # One format call: numpy.savetxt takes three times as long.
            temporary_path.write_text(header + ("%.12g %.7e\n" * f.size) % tuple(values))
    return paths
