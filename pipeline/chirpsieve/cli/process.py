"""Process-wide settings of the numerical libraries and the memory allocator."""

import ctypes
import os

# Parameter numbers of glibc's mallopt.
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3


def configure_libraries() -> None:
    """Disable library threading and HDF5 file locking. Must be called before numpy is imported."""
    # MPI ranks are the only parallelism, and multithreaded sums are not reproducible.
    for library in ("OMP", "OPENBLAS", "MKL"):
        os.environ[f"{library}_NUM_THREADS"] = "1"
    os.environ["HDF5_USE_FILE_LOCKING"] = "FALSE"  # Lustre and NFS may not support locks


def configure_allocator() -> None:
    """Make malloc retain freed memory.

    Otherwise a long segment's arrays are returned to the kernel, and page-fault, on every sweep.
    """
    libc = ctypes.CDLL(None)
    libc.mallopt(_M_MMAP_THRESHOLD, 32 << 20)
    libc.mallopt(_M_TRIM_THRESHOLD, 256 << 20)
