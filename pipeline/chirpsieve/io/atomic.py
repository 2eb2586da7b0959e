"""Atomic file replacement: neither a reader nor a crash ever exposes a partly written file."""

import errno
import glob
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from chirpsieve.io.names import PRODUCT_DIRECTORIES

TEMPORARY_PREFIX = ".partial."
# Seconds since its last modification after which a temporary file cannot have a live writer.
# This is far above any clock skew between nodes.
_STALE_AGE = 24 * 3600


@contextmanager
def write_atomically(path: Path, durable: bool = True) -> Iterator[Path]:
    """Yield a temporary path to write to, and rename it to `path` if the block succeeds.

    The temporary path does not exist yet, is in the directory of `path` and ends with its name.
    It is never reused, because a concurrent or superseded job may still write to an earlier one,
    and NFS may have cached it.

    Args:
        path: The file to create or replace. Its directory is created if it is missing.
        durable: Whether to sync the file before the rename and the directory after it.
    """
    path.parent.mkdir(exist_ok=True)
    _remove_stale_files(path)
    temporary_path = path.with_name(f"{TEMPORARY_PREFIX}{os.urandom(8).hex()}.{path.name}")
    try:
        yield temporary_path
        if durable:
            sync_path(temporary_path)
        temporary_path.replace(path)
    finally:
        temporary_path.unlink(missing_ok=True)
    if durable:
        sync_path(path.parent)


def sync_path(path: Path) -> None:
    """Flush the file or the directory entries at `path` to disk."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    except OSError as error:
        # Some network file systems do not implement fsync for directories.
        if not (error.errno in (errno.EINVAL, errno.ENOTSUP) and path.is_dir()):
            raise
    finally:
        os.close(descriptor)


def remove_temporary_files(directory: Path) -> None:
    """Remove the temporary files that killed jobs left in the run `directory` and its products.

    The caller must hold the lease. Other subdirectories are not searched, because the lease does
    not cover them: they may hold another run or the open data cache.
    """
    for parent in (directory, *(directory / name for name in PRODUCT_DIRECTORIES)):
        for temporary_path in parent.glob(f"{TEMPORARY_PREFIX}*"):
            if not temporary_path.is_dir():
                temporary_path.unlink(missing_ok=True)


def _remove_stale_files(path: Path) -> None:
    """Remove old temporary files of `path`. In a directory with no lease, nothing else does."""
    for temporary_path in path.parent.glob(f"{TEMPORARY_PREFIX}*.{glob.escape(path.name)}"):
        with suppress(OSError):
            if time.time() - temporary_path.stat().st_mtime > _STALE_AGE:
                temporary_path.unlink()
