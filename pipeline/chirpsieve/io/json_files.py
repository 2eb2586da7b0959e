"""JSON files that several jobs may read and replace concurrently, with no lease."""

import json
from pathlib import Path
from typing import Any

from chirpsieve.io.atomic import write_atomically


def read_json(path: Path) -> dict[str, Any]:
    """Return the object in the file `path`, or {} if it is missing or a crash truncated it."""
    try:
        return json.loads(path.read_bytes())
    except OSError, ValueError:
        return {}


def write_json(path: Path, value: Any, durable: bool = True) -> None:
    """Replace the file `path` atomically with `value` as JSON, synced to disk if `durable`."""
    with write_atomically(path, durable) as temporary_path:
        temporary_path.write_text(json.dumps(value, indent=2) + "\n")
