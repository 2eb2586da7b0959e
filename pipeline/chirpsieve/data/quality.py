"""GWOSC's data quality and injection bits. They are read by name: positions differ between runs."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import h5py
import numpy as np

from chirpsieve.data.strain import Span
from chirpsieve.data.strain_file import is_gwf_file, translate_read_errors
from chirpsieve.errors import InputError

# What it means for a bit to be off. The bits of other searches are irrelevant here, and the
# continuous-wave injections that NO_CW_HW_INJ marks are nearly always active.
_WARNINGS = {
    "CBC_CAT1": "the detector was not in its nominal state",
    "CBC_CAT2": "there is a known disturbance",
    "CBC_CAT3": "there is a suspected disturbance",
    "NO_CBC_HW_INJ": "the data hold a hardware injection of a binary",
    "NO_BURST_HW_INJ": "the data hold a hardware injection of a burst",
    "NO_DETCHAR_HW_INJ": "the data hold a hardware injection for detector studies",
    "NO_STOCH_HW_INJ": "the data hold a hardware injection of noise",
}
# Each mask's dataset, and the dataset of its bits' names.
_HDF5_MASKS = {
    "quality/simple/DQmask": "quality/simple/DQShortnames",
    "quality/injections/Injmask": "quality/injections/InjShortnames",
}


@dataclass(frozen=True)
class QualityMask:
    """A time series of bit fields, `values`, each for `interval` seconds from GPS `start`."""

    start: float
    interval: float
    values: np.ndarray
    bit_indices: dict[str, int]

    def find_unset_bits(self, span: Span) -> Iterator[tuple[str, Span]]:
        """Yield the name of each bit that is off in the GPS `span`, with the span where it is."""
        times = self.start + self.interval * np.arange(self.values.size)
        overlaps_span = (times < span[1]) & (times + self.interval > span[0])
        for name, bit_index in self.bit_indices.items():
            is_unset = self.values.astype(np.int64) >> bit_index & 1 == 0
            if (unset_times := times[overlaps_span & is_unset]).size:
                yield name, (unset_times[0], unset_times[-1] + self.interval)


def read_quality_masks(path: Path, detector: str) -> list[QualityMask]:
    """Return the masks of `detector` in the strain file `path`, which may have none."""
    with translate_read_errors(path):
        is_gwf = is_gwf_file(path)
        return list(_read_gwf_masks(path, detector) if is_gwf else _read_hdf5_masks(path))


def check_quality(masks: Iterable[QualityMask], detector: str, span: Span) -> list[str]:
    """Return a warning for each relevant bit of `masks` that is off in the GPS `span`.

    Raises InputError, naming `detector`, if the bit DATA is off.
    """
    unset_times: dict[str, list[float]] = {}
    for mask in masks:
        for name, unset_span in mask.find_unset_bits(span):
            unset_times.setdefault(name, []).extend(unset_span)
    periods = {
        name: f"between GPS {min(t):.0f} and {max(t):.0f}" for name, t in unset_times.items()
    }
    if "DATA" in periods:
        raise InputError(
            f"detectors.{detector}.strain: the segment has a gap: "
            f"the quality bit DATA is off {periods['DATA']}"
        )
    return [
        f"{detector}: {name} is off {periods[name]}: {meaning}"
        for name, meaning in _WARNINGS.items()
        if name in periods
    ]


def _read_hdf5_masks(path: Path) -> Iterator[QualityMask]:
    with h5py.File(path) as file:
        for mask_key, names_key in _HDF5_MASKS.items():
            if mask_key in file and names_key in file:
                dataset = file[mask_key]
                start, interval = dataset.attrs["Xstart"], dataset.attrs.get("Xspacing", 1)
                bit_indices = {name: index for index, name in enumerate(file[names_key].asstr())}
                yield QualityMask(start, interval, dataset[:], bit_indices)


def _read_gwf_masks(path: Path, detector: str) -> Iterator[QualityMask]:
    import lalframe
    from gwpy.io import gwf
    from gwpy.timeseries import TimeSeries

    for channel in gwf.get_channel_names(str(path)):
        if channel.startswith(detector) and channel.endswith(("DQMASK", "INJMASK")):
            # The unit names the bits, as in "0:DATA 1:CBC_CAT1", and gwpy's reader drops it.
            frame = lalframe.FrameUFrFileOpen(str(path), "r")
            vector = lalframe.FrameUFrChanRead(frame, channel, 0)
            entries = (lalframe.FrameUFrChanVectorQueryUnitY(vector) or "").split()
            pairs = [entry.partition(":") for entry in entries]
            bit_indices = {name: int(index) for index, _, name in pairs if index.isdecimal()}
            series = TimeSeries.read(str(path), channel, format="gwf")
            yield QualityMask(series.t0.value, series.dt.value, series.value, bit_indices)
