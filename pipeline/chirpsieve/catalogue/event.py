"""One entry of a catalogue, and its conversion to a config."""

import hashlib
import json
import re
from dataclasses import dataclass
from pathlib import Path

from chirpsieve.catalogue.names import INDEX_PAGE_FILE, INDEX_TABLE_FILE, LISTING_FILE
from chirpsieve.config.load import Tree, validate_config
from chirpsieve.config.schema import Config
from chirpsieve.errors import InputError

_MAX_DIRECTORY_NAME_LENGTH = 64
_RESERVED_NAMES = (LISTING_FILE, INDEX_PAGE_FILE, INDEX_TABLE_FILE)
# The keys that GWOSC can supply, with the values that replace them in offline validation.
_PLACEHOLDERS = {"trigger_time": 1e9, "detectors": ["H1", "L1", "V1"]}


@dataclass(frozen=True)
class Event:
    """An event whose config is not yet validated.

    Attributes:
        name: Its printable name.
        tree: Its config keys, without those that GWOSC will supply.
        config_directory: The base directory of the relative paths in `tree`.
        error_message: Why `tree` could not be assembled; empty if it was.
    """

    name: str
    tree: Tree
    config_directory: Path
    error_message: str = ""

    @property
    def directory_name(self) -> str:
        """`name` if it is safe in paths, URLs and shells; otherwise sanitised, with a hash."""
        sanitized = re.sub(r"[^A-Za-z0-9_.-]", "_", self.name)
        sanitized = sanitized[:_MAX_DIRECTORY_NAME_LENGTH].strip("._-")
        if sanitized == self.name and sanitized.lower() not in _RESERVED_NAMES:
            return sanitized
        return f"{sanitized or 'event'}-{_compute_sha256(self.name)[:8]}"

    @property
    def digest(self) -> str:
        """The SHA-256 of `tree`, which detects settings that change between jobs."""
        return _compute_sha256(json.dumps(self.tree, default=str))

    def validate_offline(self) -> Config:
        """Return the validated config, with placeholders for the keys that GWOSC will supply."""
        if self.error_message:
            raise InputError(self.error_message)
        return validate_config(self.tree | {key: _PLACEHOLDERS[key] for key in self._missing_keys})

    def resolve_config(self) -> Config:
        """Return the validated config, looking up a missing trigger time or detectors at GWOSC."""
        config, missing_keys = self.validate_offline(), self._missing_keys
        if not missing_keys:
            return config
        from chirpsieve.data.open_data.cache import Cache

        cache, tree = Cache.from_config(config.gwosc, self.config_directory), dict(self.tree)
        if "trigger_time" in missing_keys:
            tree["trigger_time"] = config.trigger_time = cache.get_event(self.name).gps
        if "detectors" in missing_keys:
            tree["detectors"] = cache.get_detectors(round(config.trigger_time))
        return validate_config(tree)

    @property
    def _missing_keys(self) -> list[str]:
        return [key for key in _PLACEHOLDERS if self.tree.get(key) is None]


def _compute_sha256(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
