"""The names of the LALSimulation options that a config may set."""

import difflib
import re
from collections.abc import Collection

from chirpsieve.errors import InputError

OPTIONS_KEY = "cbc.waveform_options"
# Entries of LALSimulation's dictionary that are sampled, that define the frequencies or the modes,
# or that make a model return something other than strain.
_RESERVED_NAMES = re.compile(
    r".*Mass.*|Spin[12].*|TidalLambda[12]|Distance|Redshift|Inclination|RefPhase|LongAscNodes"
    r"|Delta[FT]|F22.*|FMax|ModeArray.*|PhenomXOnlyReturnPhase|PhenomXReturnCoPrec"
)


def validate_option_name(name: str, known_names: Collection[str]) -> None:
    """Raise InputError unless `name` is one of LALSimulation's `known_names` and may be set."""
    if name not in known_names:
        allowed = {x.lower(): x for x in known_names if not _RESERVED_NAMES.fullmatch(x)}
        matches = difflib.get_close_matches(name.lower(), allowed, n=1)
        hint = f"; did you mean {allowed[matches[0]]}?" if matches else ""
        raise InputError(f"{OPTIONS_KEY}.{name}: not an option of LALSimulation{hint}")
    if _RESERVED_NAMES.fullmatch(name):
        raise InputError(
            f"{OPTIONS_KEY}.{name}: cannot be set, because the fit controls the binary's "
            "parameters, the frequencies and the modes"
        )
