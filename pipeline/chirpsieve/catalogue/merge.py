"""Combines a catalogue's defaults, an included config file and an event's own keys."""

from pathlib import Path
from typing import Any

from chirpsieve.config.load import Tree, read_tree
from chirpsieve.config.parsing import parse_detectors

_DETECTOR_PATH_KEYS = ("strain", "psd", "asd", "calibration")
_SOURCE_KEYWORDS = ("gwosc", "simulated")


def merge_trees(base: Tree, overlay: Tree) -> Tree:
    """Merge `overlay` into `base` recursively, modifying neither.

    If `overlay` lists detectors by name only, the list selects among the detectors of `base`.
    """
    if not overlay.get("detectors"):
        return _merge_recursively(base, overlay)
    base_detectors = parse_detectors(base.get("detectors"))
    if not isinstance(base_detectors, dict):
        return _merge_recursively(base, overlay)
    detectors = parse_detectors(overlay["detectors"])
    if not isinstance(overlay["detectors"], dict):
        detectors = base_detectors = {
            name: base_detectors.get(name, default) for name, default in detectors.items()
        }
    return _merge_recursively(
        base | {"detectors": base_detectors}, overlay | {"detectors": detectors}
    )


def read_included_config(path: Path, catalogue_directory: Path) -> Tree:
    """Read the config file `path`, and make the paths in it relative to `catalogue_directory`.

    A relative `path` is itself resolved against `catalogue_directory`.
    """
    path = path.expanduser()
    tree = read_tree(catalogue_directory / path)
    if isinstance(detectors := tree.get("detectors"), dict):
        tree["detectors"] = {
            name: _rebase_section(section, _DETECTOR_PATH_KEYS, path.parent)
            for name, section in detectors.items()
        }
    if "gwosc" in tree:
        tree["gwosc"] = _rebase_section(tree["gwosc"], ("cache",), path.parent)
    return tree


def _merge_recursively(base: Any, overlay: Any) -> Any:
    if not (isinstance(base, dict) and isinstance(overlay, dict)):
        return overlay
    return base | {key: _merge_recursively(base.get(key), value) for key, value in overlay.items()}


def _rebase_section(section: Any, path_keys: tuple[str, ...], directory: Path) -> Any:
    if not isinstance(section, dict):
        return section
    return {
        key: _rebase_paths(value, directory) if key in path_keys else value
        for key, value in section.items()
    }


def _rebase_paths(value: Any, directory: Path) -> Any:
    if isinstance(value, list):
        return [_rebase_paths(item, directory) for item in value]
    if not isinstance(value, str) or value.lower() in _SOURCE_KEYWORDS:
        return value
    return str(directory / Path(value).expanduser())
