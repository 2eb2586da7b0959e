"""Writes GWF files through LALFrame, uncompressed.

gwpy and LALFrame's one-call writers always gzip, which takes about 0.7 microseconds a sample and
shrinks noise by 4%.
"""

import ctypes
import math
from collections.abc import Iterable, Mapping
from pathlib import Path

import lal
import lalframe
import numpy as np

from chirpsieve.data.strain import Strain


def write_frames(path: Path, project: str, frames: Iterable[Mapping[str, Strain]]) -> None:
    """Write `frames`, each a mapping from channel name to strain over one span, to `path`.

    `project` is stored as each frame's project name.
    """
    try:
        file = lalframe.FrameUFrFileOpen(str(path), "w")
        for number, channels in enumerate(frames):
            span = next(iter(channels.values()))
            start = lal.LIGOTimeGPS(span.start)
            frame = lalframe.FrameNew(start, _compute_frame_length(span), project, 0, number, 0)
            for name, strain in channels.items():
                lalframe.FrameUFrameHFrChanAdd(frame, _create_channel(name, strain))
            lalframe.FrameUFrameHWrite(file, frame)
    except RuntimeError as error:
        raise OSError(f"cannot write {path}: {error}") from error
    del file  # closes it


def _compute_frame_length(strain: Strain) -> float:
    """In seconds, rounded up: readers floor length / spacing, and would drop the last sample."""
    has_inexact_spacing = not math.log2(strain.rate).is_integer()
    return (math.ceil(strain.duration * 1e9) + has_inexact_spacing) / 1e9


def _create_channel(name: str, strain: Strain) -> lalframe.FrameUFrChan:
    values = np.ascontiguousarray(strain.values, dtype=np.float64)
    channel = lalframe.FrameUFrProcChanAlloc(
        name,
        lalframe.FRAMEU_FR_PROC_TYPE_TIME_SERIES,
        lalframe.FRAMEU_FR_PROC_SUB_TYPE_UNKNOWN,
        lalframe.FRAMEU_FR_VECT_8R,
        values.size,
    )
    data = lalframe.FrameUFrChanVectorQueryData(channel)
    data.disown()  # the channel frees it
    ctypes.memmove(int(data), values.ctypes.data, values.nbytes)
    lalframe.FrameUFrChanSetTimeOffset(channel, 0.0)
    lalframe.FrameUFrChanSetTRange(channel, strain.duration)
    lalframe.FrameUFrChanVectorSetName(channel, name)
    lalframe.FrameUFrChanVectorSetDx(channel, 1 / strain.rate)
    lalframe.FrameUFrChanVectorSetStartX(channel, 0.0)
    lalframe.FrameUFrChanVectorSetUnitX(channel, "s")
    lalframe.FrameUFrChanVectorSetUnitY(channel, "")
    return channel
