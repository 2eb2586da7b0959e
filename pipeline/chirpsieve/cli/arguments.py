"""Converters for the values of command-line options."""

import re
from argparse import ArgumentTypeError

_NUMBER = r"(\d+(?:\.\d+)?)"
# Both patterns capture days, hours, minutes and seconds.
_CLOCK_PATTERN = r"(?:(\d+)-)?(\d+):(\d\d):(\d\d)"
_SUFFIX_PATTERN = rf"(?:{_NUMBER}d)?(?:{_NUMBER}h)?(?:{_NUMBER}m)?(?:{_NUMBER}s?)?"
_SECONDS_PER_UNIT = (86400, 3600, 60, 1)


def parse_duration(text: str) -> float:
    """Convert `text` such as 90, 45m, 1h30m or 03:00:00 to seconds."""
    match = re.fullmatch(_CLOCK_PATTERN, text) or re.fullmatch(_SUFFIX_PATTERN, text)
    if not match or not text:
        raise ArgumentTypeError(f"{text!r} is not a duration such as 90s, 45m, 3h or 03:00:00")
    return sum(
        float(count or 0) * seconds
        for count, seconds in zip(match.groups(), _SECONDS_PER_UNIT, strict=True)
    )


def parse_detector_value(text: str) -> tuple[str, str]:
    """Split `text` of the form H1=VALUE into the upper-case detector name and the value."""
    detector, _, value = text.partition("=")
    if not value:
        raise ArgumentTypeError(f"{text!r} should have the form H1=VALUE")
    return detector.upper(), value


def parse_non_negative_integer(text: str) -> int:
    """Convert `text`, which must consist of decimal digits, to an integer."""
    if not text.isdecimal():
        raise ArgumentTypeError(f"{text!r} is not a non-negative integer")
    return int(text)
