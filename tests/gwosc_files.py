"""Writes strain in the layout of GWOSC's HDF5 files."""

import h5py
import numpy as np

EARLY_BITS = ["DATA", *(f"{kind}_CAT{n}" for kind in ("CBC", "BURST") for n in (1, 2, 3))]
O4_BITS = [*EARLY_BITS, "STOCH_CAT1", "CW_CAT1"]
INJECTION_BITS = [f"NO_{kind}_HW_INJ" for kind in ("CBC", "BURST", "DETCHAR", "CW", "STOCH")]


def write_gwosc(path, values, start, rate, detector="H1", bits=O4_BITS, off=None, file_span=None):
    """Write the strain `values`, which begin at the GPS time `start` and have `rate` (Hz).

    Args:
        bits: The names of the data-quality bits.
        off: By bit name, the GPS span in which that bit is 0.
        file_span: The file's GPS span, if `values` fill only part of it and the rest is NaN.
    """
    duration = round(len(values) / rate)
    file_start, file_end = file_span or (start, start + duration)
    times = np.arange(file_start, file_end)
    off = {"NO_CW_HW_INJ": (file_start, file_end)} | (off or {})
    with h5py.File(path, "w") as file:
        file["meta/Detector"], file["meta/GPSstart"] = detector, file_start
        file["meta/Duration"] = file_end - file_start
        sample_count = (file_end - file_start) * rate if file_span else len(values)
        strain = file.create_dataset(
            "strain/Strain", (sample_count,), values.dtype, chunks=(rate,), fillvalue=np.nan
        )
        offset = round((start - file_start) * rate)
        strain[offset : offset + len(values)] = values
        strain.attrs.update(Xstart=file_start, Xspacing=1 / rate, Xunits="second", Yunits="")
        for prefix, names in (("simple/DQ", bits), ("injections/Inj", INJECTION_BITS)):
            mask = np.zeros(times.size, np.uint32)
            for bit, name in enumerate(names):
                off_start, off_end = off.get(name, (0, 0))
                mask[(times < off_start) | (times >= off_end)] |= 1 << bit
            mask[(times < start) | (times >= start + duration)] = 0
            file[f"quality/{prefix}mask"] = mask
            file[f"quality/{prefix}mask"].attrs.update(
                Xstart=file_start, Xspacing=1.0, Bits=len(names)
            )
            file[f"quality/{prefix}Shortnames"] = np.array(names, dtype="S")
