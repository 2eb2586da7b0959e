"""Conversion of user-entered values to the types that the schema expects.

The parsers raise ValueError, and return values of other types unchanged for the schema to check.
"""

import re
from datetime import UTC, datetime
from typing import Any


def parse_number(value: Any) -> Any:
    """Convert the text `value` to an int or a float. Booleans are rejected."""
    if isinstance(value, bool):
        raise ValueError("should be a number")
    if not isinstance(value, str):
        return value
    text = value.strip().replace("\N{MINUS SIGN}", "-")
    try:
        return int(text) if text.isdecimal() else float(text)
    except ValueError:
        hint = ", with a decimal point and no commas" if "," in text else ""
        raise ValueError(f"should be a number{hint}") from None


def parse_gps_time(value: Any) -> Any:
    """Convert `value` to GPS seconds, from a number or an ISO 8601 time (by default in UTC)."""
    if isinstance(value, str) and re.search(r"\d[-/:]\d|\.\d+\.", value):
        try:
            if value.count(":") < 2:
                raise ValueError
            value = datetime.fromisoformat(value.strip().removesuffix("UTC").strip())
        except ValueError:
            raise ValueError(
                "should be GPS seconds, or a UTC time such as 2015-09-14T09:50:45.4"
            ) from None
    if not isinstance(value, datetime):
        return parse_number(value)
    if not 1981 <= value.year <= 2047:
        raise ValueError("should be between the years 1981 and 2047")
    import lal

    utc_time = value.astimezone(UTC) if value.tzinfo else value
    return lal.UTCToGPS(utc_time.utctimetuple()) + utc_time.microsecond / 1e6


def parse_list(value: Any) -> Any:
    """Wrap `value` in a list if it is a single string."""
    return [value] if isinstance(value, str) else value


def parse_model_names(value: Any) -> Any:
    """Convert `value`, a list or text such as CBC+glitch+noise, to a list of lower-case names."""
    names = re.findall(r"[^\s,+;]+", value) if isinstance(value, str) else value
    return [str(name).lower() for name in names] if isinstance(names, list) else names


def parse_detectors(value: Any) -> Any:
    """Convert `value`, which is text, a list or a mapping, to settings by upper-case name.

    A detector with no settings uses open data.
    """
    if isinstance(value, str):
        value = re.findall(r"[A-Za-z]\d|[^\s,+;]+", value)
    if isinstance(value, list):
        if not all(isinstance(name, str) for name in value):
            raise ValueError("should be a list of names, or hold each name as a key, with no dash")
        value = dict.fromkeys(value)
    if not isinstance(value, dict):
        return value
    settings_by_name = {
        str(name).upper(): {"strain": "gwosc"} if settings is None else settings
        for name, settings in value.items()
    }
    if len(settings_by_name) < len(value):
        raise ValueError("names a detector twice")
    return settings_by_name
