"""Resolution of a config's paths, globs and LAL caches to files, and the files' checksums."""

import glob
import hashlib
from functools import cache
from pathlib import Path

from chirpsieve.data.strain import Span
from chirpsieve.errors import InputError

_FILE_LIST_SUFFIXES = (".lcf", ".cache", ".ffl")


def find_files(patterns: list[str], directory: Path, key: str) -> list[Path]:
    """Return the files that `patterns` name: paths, globs or LAL caches relative to `directory`.

    Error messages name the config `key`.
    """
    paths: list[Path] = []
    for pattern in patterns:
        literal_path = directory / Path(pattern).expanduser()
        names = glob.glob(str(Path(pattern).expanduser()), root_dir=directory)  # noqa: PTH207
        matches = (
            [literal_path] if literal_path.exists() else [directory / x for x in sorted(names)]
        )
        if not matches:
            raise InputError(f"{key}: no such file: {literal_path}")
        for path in matches:
            paths += _read_file_list(path, key) if path.suffix in _FILE_LIST_SUFFIXES else [path]
    return list(dict.fromkeys(paths))


def select_files(paths: list[Path], detector: str, span: Span) -> list[Path]:
    """Return those `paths` whose names do not exclude `detector` or the GPS `span`.

    A single path is always selected.
    """
    selected = [path for path in paths if len(paths) == 1 or _can_hold_data(path, detector, span)]
    if not selected:
        raise InputError(
            f"detectors.{detector}.strain: by their names, none of the {len(paths)} files holds "
            f"{detector}'s data from GPS {span[0]:.3f} to {span[1]:.3f}; the first is {paths[0]}"
        )
    return selected


def compute_checksum(path: Path) -> str:
    """Return the SHA-256 of the file `path`, which is cached until the file changes."""
    status = path.stat()
    return _hash_file(path, status.st_size, status.st_ctime_ns)


@cache
def _hash_file(path: Path, *_cache_key: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _can_hold_data(path: Path, detector: str, span: Span) -> bool:
    from gwpy.io.cache import filename_metadata

    try:
        sites, _, (start, end) = filename_metadata(path)
    except ValueError:
        return True
    if not (sites.isupper() and start > 1e8):  # the name only resembles SITE-TAG-START-LENGTH
        return True
    return detector[0] in sites and start < span[1] and end > span[0]


def _read_file_list(path: Path, key: str) -> list[Path]:
    from gwpy.io.cache import read_cache_entry
    from gwpy.io.utils import file_path

    try:
        lines = path.read_text(encoding="utf-8-sig", errors="replace").splitlines()
    except OSError as error:
        raise InputError(f"{key}: {path}: {error.strerror}") from error
    paths = []
    for line_number, line in enumerate(lines, start=1):
        if not line.strip() or line.startswith("#"):
            continue
        origin = f"{key}: {path}: line {line_number}"
        try:
            entry = file_path(read_cache_entry(line, gpstype=float))
        except ValueError as error:
            raise InputError(
                f"{origin} is not SITE TAG START LENGTH FILE: {line[:60]!r}"
            ) from error
        if "://" in entry:
            raise InputError(f"{origin} is not a local file: {entry}")
        paths.append(path.parent / entry)
    if not paths:
        raise InputError(f"{key}: {path}: lists no files")
    return paths
