"""Creation and validation of the output directories that users specify."""

import os
from pathlib import Path

from chirpsieve.errors import InputError
from chirpsieve.io.names import LOG_FILE


def create_output_directory(path: Path, run_directory: Path | None = None) -> Path:
    """Create the writable directory `path` and return it, or raise before any work is done.

    If the products of `run_directory` are to be written, the directory of another run is rejected.
    """
    if run_directory and (path / LOG_FILE).exists() and not path.samefile(run_directory):
        raise InputError(f"--out {path}: is another run's directory")
    try:
        path.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"--out {path}: {error.strerror}") from error
    if not os.access(path, os.W_OK):
        raise InputError(f"{path}: cannot be written to; choose another directory with --out")
    return path
