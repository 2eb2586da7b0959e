"""Checkpoint files: numbered records, each with a checksum, written by the ranks that own them.

The records are concatenated in one dataset, so any number of ranks create three datasets.
"""

import hashlib
import io
import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import accumulate, pairwise
from pathlib import Path

import h5py
import numpy as np

from chirpsieve.errors import InputError
from chirpsieve.io.atomic import sync_path, write_atomically
from chirpsieve.io.names import CHECKPOINT_FILE, PREVIOUS_CHECKPOINT_FILE
from chirpsieve.parallel.communicator import Communicator
from chirpsieve.storage.migrations import CHECKPOINT_FORMAT, migrate_checkpoint

log = logging.getLogger(__name__)


class CorruptCheckpointError(OSError):
    """A checkpoint file is not what was written."""


def write_records(path: Path, records: dict[int, bytes], world: Communicator) -> None:
    """Write to `path` the `records` of all ranks of `world`, whose indices together run from 0.

    Every rank must call this. A failure is raised on the master alone.
    """
    writers, driver = world, {"driver": "mpio", "comm": world.mpi_communicator}
    if not (world.mpi_communicator and h5py.get_config().mpi):
        records = {i: record for part in world.gather(records) for i, record in part.items()}
        writers, driver = Communicator(), {}
        if world.rank:
            return
    local = {i: (len(record), hashlib.sha256(record).digest()) for i, record in records.items()}
    index = {i: entry for part in writers.gather(local) for i, entry in part.items()}
    offsets = writers.broadcast(None if writers.rank else _allocate_file(path, index))
    failure = ""
    with h5py.File(path, "r+", **driver) as file:
        data = file["records"]
        try:
            for i, record in records.items():
                data[offsets[i] : offsets[i + 1]] = np.frombuffer(record, np.uint8)
        except OSError as error:
            failure = str(error)  # raising here would deadlock the others in the collective flush
        file.flush()  # under MPI-IO, this syncs every rank's node
    for rank, message in enumerate(writers.gather(failure)):
        if message:
            raise OSError(f"rank {rank}: {message}")


def _allocate_file(path: Path, index: dict[int, tuple[int, bytes]]) -> list[int]:
    """Create a file for records with the sizes and checksums in `index`; return their offsets.

    HDF5 hangs or crashes if the disk fills while it writes metadata, so that is built in memory.
    """
    sizes, digests = zip(*(index[i] for i in range(len(index))), strict=True)
    offsets, image = [0, *accumulate(sizes)], io.BytesIO()
    # This file format is the oldest that has checksums on HDF5's metadata.
    with h5py.File(image, "w", libver=("v108", "v108")) as file:
        file.attrs["format_version"] = CHECKPOINT_FORMAT
        file["offsets"] = offsets
        file["sha256"] = np.frombuffer(b"".join(digests), np.uint8)
        data = file.create_dataset("records", (offsets[-1],), np.uint8)
        data[-1] = 0  # a dataset is allocated at its first write
        data_start = data.id.get_offset()
    contents = image.getbuffer()
    with path.open("wb") as output:
        os.posix_fallocate(output.fileno(), 0, len(contents))
        output.write(contents[:data_start])
        output.write(contents[output.seek(data_start + offsets[-1]) :])
    return offsets


def read_records(path: Path) -> list[bytes]:
    """The verified records of the checkpoint at `path`, migrated to the current format."""
    try:
        with h5py.File(path) as file:
            if (version := file.attrs["format_version"]) > CHECKPOINT_FORMAT:
                raise InputError(f"{path}: has format {version}, and needs a later chirpsieve")
            offsets, data, digests = (file[name][:] for name in ("offsets", "records", "sha256"))
    except PermissionError as error:
        raise InputError(f"{path}: permission denied") from error
    except (OSError, KeyError, RuntimeError, ValueError) as error:
        raise CorruptCheckpointError(
            f"{path} is damaged: it cannot be read as a checkpoint"
        ) from error
    records = [data[start:stop].tobytes() for start, stop in pairwise(offsets)]
    if b"".join(hashlib.sha256(record).digest() for record in records) != digests.tobytes():
        raise CorruptCheckpointError(f"{path} is damaged: its checksums do not match")
    return migrate_checkpoint(records, version)


class CheckpointStore:
    """The newest checkpoint in a run's `directory`, and the one before it."""

    def __init__(self, directory: Path) -> None:
        self._newest = directory / CHECKPOINT_FILE
        self._previous = directory / PREVIOUS_CHECKPOINT_FILE
        self._is_newest_valid = False

    def has_checkpoint(self) -> bool:
        """Whether either file exists, valid or not."""
        return self._newest.exists() or self._previous.exists()

    def load_records(self) -> list[bytes]:
        """The records of the newest valid checkpoint, or none if there never was one."""
        problems = []
        for path in filter(Path.exists, (self._newest, self._previous)):
            try:
                records = read_records(path)
            except CorruptCheckpointError as error:
                problems.append(str(error))
                continue
            self._is_newest_valid = path == self._newest
            if not self._is_newest_valid:
                cause = problems[0] if problems else f"{CHECKPOINT_FILE} is missing"
                log.warning("%s; falling back to %s", cause, path.name)
            return records
        if problems:
            raise InputError(
                f"{'; '.join(problems)}. Nothing was changed: restore a copy, "
                "or use a new directory"
            )
        return []

    @contextmanager
    def commit_checkpoint(self) -> Iterator[Path]:
        """Yield a path for `write_records`, and make it the newest checkpoint if it reads back."""
        with write_atomically(self._newest) as temporary_path:
            # Absolute, since other ranks may have another working directory.
            yield temporary_path.resolve()
            sync_path(temporary_path)
            read_records(temporary_path)
            if self._is_newest_valid:
                self._newest.replace(self._previous)
        self._is_newest_valid = True
