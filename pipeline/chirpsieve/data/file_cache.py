"""Memoised access to the files that a config names."""

from functools import cache
from pathlib import Path

from chirpsieve.config.schema import Config
from chirpsieve.data.columns import read_columns
from chirpsieve.data.files import select_files
from chirpsieve.data.quality import QualityMask, read_quality_masks
from chirpsieve.data.read import open_strain_file, read_strain
from chirpsieve.data.sources import find_strain_files, get_source_key
from chirpsieve.data.strain import Span, Strain, get_retained_span
from chirpsieve_kernels.arrays import FloatArray


class FileCache:
    """Reads each input file once. No result depends on the earlier calls.

    The exception to reading once is a long GWF file whose sample times are not exact in floating
    point, which is read again for each new span.
    """

    def __init__(self, config_directory: Path) -> None:
        """Create an empty cache for configs whose paths are relative to `config_directory`."""
        self._config_directory = config_directory
        self._strain_paths: dict[tuple[str | int, ...], list[Path]] = {}
        self._tables: dict[tuple[Path, int], FloatArray] = {}
        self._open_strain_file = cache(open_strain_file)
        self._read_quality_masks = cache(read_quality_masks)

    def resolve_path(self, path: str) -> Path:
        """Return the location of a `path` in the config."""
        return self._config_directory / Path(path).expanduser()

    def read_strain(
        self, config: Config, detector: str, span: Span, max_span: Span
    ) -> tuple[Strain, list[Path]]:
        """Return a detector's strain around a segment, and the files that hold it.

        Args:
            config: Names the files and the channel.
            detector: The detector's name.
            span: The segment's GPS span.
            max_span: A GPS span that contains `span`, and that of any segment requested later.
        """
        source_key = get_source_key(config, detector)
        if source_key not in self._strain_paths:
            paths = find_strain_files(config, detector, self._config_directory)
            self._strain_paths[source_key] = paths
        paths = select_files(self._strain_paths[source_key], detector, get_retained_span(span))
        strain = read_strain(
            paths,
            detector,
            config.detectors[detector].channel,
            span,
            prefetch_span=get_retained_span(max_span),
            open_file=self._open_strain_file,
        )
        return strain, paths

    def read_quality_masks(self, paths: list[Path], detector: str) -> list[QualityMask]:
        """Return the masks of `detector` in the strain files `paths`."""
        return [mask for path in paths for mask in self._read_quality_masks(path, detector)]

    def read_columns(
        self, path: Path, origin: str, column_count: int, row_description: str
    ) -> FloatArray:
        """Return the `column_count` columns of the text file `path`, which must not be modified.

        `origin` and `row_description` are for error messages.
        """
        if (path, column_count) not in self._tables:
            table = read_columns(path, origin, column_count, row_description)
            self._tables[path, column_count] = table
        return self._tables[path, column_count]
