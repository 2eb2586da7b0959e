"""Reads a PSD or an ASD from two columns of text."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from chirpsieve.data.columns import ColumnReader, check_band_coverage, read_columns
from chirpsieve.errors import InputError
from chirpsieve_kernels.arrays import BoolArray, FloatArray

# Above any detector's PSD (1/Hz) and below any detector's ASD.
_PSD_ASD_THRESHOLD = 1e-32
# A larger ASD is a filler value, which marks an excluded frequency.
_MAX_ASD = 1e-10


@dataclass(frozen=True)
class SpectrumFile:
    """A one-sided `psd` (1/Hz) at increasing `frequencies` (Hz). `origin` prefixes its errors."""

    origin: str
    frequencies: FloatArray
    psd: FloatArray

    def interpolate(self, frequencies: FloatArray) -> FloatArray:
        """Return the PSD at `frequencies` (Hz): linear as in bilby, constant beyond the data."""
        valid_mask = self._valid_mask
        return np.interp(frequencies, self.frequencies[valid_mask], self.psd[valid_mask])

    def check_coverage(self, frequencies: FloatArray) -> None:
        """Raise InputError unless the file is valid at all the sorted `frequencies` (Hz)."""
        check_band_coverage(self.origin, self.frequencies, (frequencies[0], frequencies[-1]))
        is_invalid = np.interp(frequencies, self.frequencies, ~self._valid_mask) > 1e-6
        if is_invalid.any():
            raise InputError(
                f"{self.origin}: has zero, negative, infinite or filler values in the band, "
                f"from {frequencies[is_invalid][0]:g} Hz"
            )

    @property
    def valid_range(self) -> tuple[float, float]:
        """The frequencies (Hz) of the first and the last row that is not a placeholder."""
        frequencies = self.frequencies[self._valid_mask]
        return float(frequencies[0]), float(frequencies[-1])

    @property
    def _valid_mask(self) -> BoolArray:
        return (self.psd > 0) & (self.psd < _MAX_ASD**2)


def read_spectrum(path: Path, key: str, read_table: ColumnReader = read_columns) -> SpectrumFile:
    """Read the file `path` with `read_table`. Its config `key` ends in psd or asd."""
    origin = f"{key}: {path}"
    frequencies, values = read_table(path, origin, 2, "a frequency and a value")
    declared_kind = key.rpartition(".")[2]
    # A filler value counts once in the median, however many rows it fills.
    distinct_values = np.unique(values[(values > 0) & (values < _MAX_ASD)])
    if not distinct_values.size:
        raise InputError(f"{origin}: its second column is not a strain spectrum")
    median = np.quantile(distinct_values, 0.5, method="lower")
    detected_kind = "asd" if median > _PSD_ASD_THRESHOLD else "psd"
    if detected_kind != declared_kind:
        raise InputError(
            f"{origin}: its values are too {'large' if declared_kind == 'psd' else 'small'} "
            f"for a strain {declared_kind.upper()}; if it is the {detected_kind.upper()}, "
            f"use the key {detected_kind}"
        )
    psd = values * np.abs(values) if declared_kind == "asd" else values
    return SpectrumFile(origin, frequencies, psd)
