"""Writes self-contained HTML pages, in which every value is escaped."""

import base64
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from chirpsieve.io.atomic import write_atomically
from chirpsieve.models.intervals import typeset_value


def write_page(path: Path, **values: Any) -> Path:
    """Render the template that has the name of `path` with `values`, and return `path`."""
    environment = Environment(
        loader=PackageLoader("chirpsieve.products"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"typeset_value": typeset_value, "encode_png": _encode_png}
    page = environment.get_template(path.name).render(**values)
    with write_atomically(path) as temporary_path:
        temporary_path.write_text(page, encoding="utf-8", errors="backslashreplace")
    return path


def _encode_png(path: Path) -> str:
    return "data:image/png;base64," + base64.b64encode(path.read_bytes()).decode()
