"""The progress lines of a catalogue job, whose groups share one standard output."""

import sys
import time


def print_message(text: str) -> None:
    """Print `text` with a UTC timestamp, in one write so that groups' lines do not interleave."""
    sys.stdout.write(f"{time.strftime('%Y-%m-%dT%H:%M:%SZ', time.gmtime())} {text}\n")
    sys.stdout.flush()
