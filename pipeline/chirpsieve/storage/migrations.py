"""Upgrades stored data of earlier formats. It works on stored keys, and its tables never change.

Checkpoint format 1 is that of releases 0.1.0 and 0.2.0. Format 2 adds `given_keys` and
`revisions`.
"""

from fnmatch import fnmatch
from typing import Any

import numpy as np

from chirpsieve.config.load import flatten_tree
from chirpsieve.storage.records import decode_record, encode_record

CHECKPOINT_FORMAT = 2

# The defaults of 0.2.0 that affect samples. For a key that 0.1.0 lacks, this is how it behaved.
_FORMAT_1_DEFAULTS: dict[str, dict[str, Any]] = {
    "segment": {"post_trigger": 2, "f_low": 20, "f_high": None, "roll_off": 0.4, "notches": []},
    "cbc": {
        "reference_frequency": 20,
        "precessing": None,
        "lambda_max": None,
        "calibration_nodes": 10,
        "distance_prior": "euclidean",
        "spin_prior": "uniform",
        "time_range": [-0.1, 0.1],
        "search_window": 0.1,
        "legacy_tides": True,
    },
    "glitch": {"max_wavelets": 200, "q_max": 40, "snr_max": None, "window": None},
    "signal": {"max_wavelets": 100, "q_max": 40},
    "arches": {"max_arches": 50},
    "noise": {"max_knots": 100, "max_lines": 400},
    "sampler": {"seed": 0, "temperatures": 2},
    "simulation": {"seed": 0, "glitches": []},
}
# The other values that those releases chose themselves. None stands for any value.
_FORMAT_1_CHOICES: dict[str, list[Any] | None] = {
    "models": [["cbc", "glitch", "noise"]],
    "detectors.*.f_low": None,
    "detectors.*.f_high": None,
    "segment.duration": None,
    "segment.sample_rate": None,
    "cbc.approximant": ["IMRPhenomXAS", "IMRPhenomXAS_NRTidalv3"],
    "cbc.chirp_mass": None,
    "cbc.mass_ratio": [[0.05, 1], [0.125, 1], [0.25, 1]],
    "cbc.spin_max": [0.05, 0.99],
    "cbc.luminosity_distance": None,
    "sampler.ladders": None,
}
# In format 2, by proposal group. Earlier samplers lack the last few.
_PROPOSAL_COUNTS = {
    "cbc/intrinsic": 5,
    "cbc/extrinsic": 7,
    "cbc/guided": 13,
    "glitch/*": 6,
    "noise/*/knots": 3,
    "noise/*/lines": 5,
}


def migrate_checkpoint(records: list[bytes], format_version: int) -> list[bytes]:
    """The `records` of a checkpoint with `format_version`, in the current format."""
    if format_version == CHECKPOINT_FORMAT:
        return records
    state, *chains = map(decode_record, records)
    for section, defaults in _FORMAT_1_DEFAULTS.items():
        state["config"][section] = defaults | state["config"].get(section, {})
    state["given_keys"] = _infer_given_keys(state["config"])
    state["revisions"] = None
    migrate_setup(state["setup"])
    for ladder in state["progress"]["rungs"]:
        for level in ladder:
            _pad_acceptance_counts(level["tally"])
    for chain in chains:
        _pad_acceptance_counts(chain["rung"]["tally"])
        chain["traces"].pop("psd", None)  # a fixed PSD had empty traces
    return [encode_record(tree) for tree in (state, *chains)]


def migrate_setup(arrays: dict[str, np.ndarray]) -> None:
    """Upgrade in place the `arrays` of a setup, which checkpoints and results both hold."""
    for key in [key for key in arrays if fnmatch(key, "glitch/*/tiles")]:
        arrays.setdefault(key.removesuffix("tiles") + "peaks", np.empty((0, 3)))
    arrays.pop("first/cbc/calibration", None)  # a copy of the calibration prior's means


def _infer_given_keys(config: dict[str, Any]) -> list[str]:
    """The keys of `config` whose value only the user can have set."""
    defaults = flatten_tree(_FORMAT_1_DEFAULTS)
    choices = {key: [value] for key, value in defaults.items()} | _FORMAT_1_CHOICES
    return [
        key
        for key, value in flatten_tree(config).items()
        if not any(
            fnmatch(key, pattern) and (values is None or value in values)
            for pattern, values in choices.items()
        )
    ]


def _pad_acceptance_counts(counts: dict[str, np.ndarray]) -> None:
    for group, rows in counts.items():
        for pattern, row_count in _PROPOSAL_COUNTS.items():
            if fnmatch(group, pattern):
                counts[group] = np.pad(rows, [(0, row_count - len(rows)), (0, 0)])
