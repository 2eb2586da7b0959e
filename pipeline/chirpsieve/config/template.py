"""`chirpsieve init`: a commented config, generated from the schema."""

import math
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import get_args

import yaml

from chirpsieve.config.load import load_config
from chirpsieve.config.schema import Config, DetectorConfig
from chirpsieve.config.section import Section
from chirpsieve.errors import InputError

_HEADER = """\
# chirpsieve check CONFIG, then mpirun -n 8 chirpsieve run CONFIG --out RUN
#
# Set trigger_time and each detector's strain; paths are relative to this file. The other keys are
# optional and show their defaults. To change one, uncomment it and the section that it is in. A key
# is derived from the chirp mass only while it is unset.

"""
_COMMENT_COLUMN = 36
_PLACEHOLDER_TRIGGER_TIME = 1.4e9


def write_template(path: Path, trigger_time: float | None, detectors: Sequence[str]) -> None:
    """Write a config for `trigger_time` (GPS seconds) and `detectors` to the new file `path`.

    It requests open data, or simulated noise if `trigger_time` is None.
    Raises InputError, and leaves no new file, if `path` exists or the config is invalid.
    """
    try:
        with path.open("x", encoding="utf-8") as file:
            file.write(_format_template(trigger_time, [name.upper() for name in detectors]))
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    try:
        load_config(path)
    except InputError:
        path.unlink()
        raise


def _format_template(trigger_time: float | None, detectors: Sequence[str]) -> str:
    strain = "gwosc"
    if trigger_time is None:
        trigger_time, strain = _PLACEHOLDER_TRIGGER_TIME, "simulated"
    lines = []
    for key, field in Config.model_fields.items():
        if key == "trigger_time":
            lines.append(_format_line(f"{key}: {trigger_time:.15g}", field.description))
        elif key == "detectors":
            lines.append(_format_line(f"{key}:", field.description))
            for name in detectors:
                lines += _format_detector(name, strain)
        else:
            lines += _format_commented_key(Config, key)
    return _HEADER + "\n".join(lines) + "\n"


def _format_detector(name: str, strain: str) -> Iterator[str]:
    yield f"  {name}:"
    for key, field in DetectorConfig.model_fields.items():
        if key == "strain":
            yield _format_line(f"    {key}: {strain}", field.description)
        else:
            yield from _format_commented_key(DetectorConfig, key, "    # ")


def _format_commented_key(section: type[Section], key: str, prefix: str = "# ") -> Iterator[str]:
    """Yield the lines of `key` and its sub-keys. `prefix` is the indentation with its `#`."""
    field = section.model_fields[key]
    label = f"{prefix}{key}:"
    field_types = [field.annotation, *(get_args(field.annotation) if field.default is None else ())]
    subsections = [x for x in field_types if isinstance(x, type) and issubclass(x, Section)]
    if subsections:
        yield "\n" + _format_line(label, field.description)
        for sub_key in subsections[0].model_fields:
            yield from _format_commented_key(subsections[0], sub_key, prefix + "  ")
    elif field.is_required():
        yield _format_line(label, "; ".join(filter(None, ["required", field.description])))
    else:
        default = field.get_default(call_default_factory=True)
        text = yaml.safe_dump([default], default_flow_style=True, width=math.inf).strip()[1:-1]
        yield _format_line(f"{label} {text}", field.description)


def _format_line(text: str, comment: str | None) -> str:
    return f"{text:<{_COMMENT_COLUMN}}  # {comment}" if comment else text
