"""Whether a config and its data may continue a run, and the defaults with which that run began."""

import json
from collections.abc import Collection
from pathlib import Path
from typing import Any

from chirpsieve.config.load import flatten_tree, replace_value, validate_config
from chirpsieve.config.schema import Config
from chirpsieve.data.inputs import Inputs
from chirpsieve.errors import InputError
from chirpsieve.storage.run_state import RunState

# Keys that change no sample. Files may move, because their contents are compared instead.
_MUTABLE_KEYS: Any = {
    "name": True,
    "checkpoint": True,
    "report": True,
    "gwosc": True,
    "sampler": {"effective_samples", "max_sweeps"},
    "detectors": {"__all__": {"strain", "channel", "psd", "asd", "calibration"}},
}
_DETECTORS_LABEL = "the set of detectors"


def list_given_keys(config: Config) -> list[str]:
    """The dotted keys that the user set in `config`."""
    return list(flatten_tree(config.model_dump(exclude_unset=True)))


def restore_defaults(config: Config, state: RunState, directory: Path) -> Config:
    """`config` with the values in `state` for the keys that the user set neither then nor now.

    So the run in `directory` keeps its settings and priors when the defaults change. A key that was
    set then and is omitted now is not restored, since the user may mean another analysis.
    """
    given = list_given_keys(config)
    _refuse_differences(directory, _compare_configs(state.config, config, [*given, "injection"]))
    tree, known = config.model_dump(exclude_unset=True), {*given, *state.given_keys}
    for key, value in _flatten_fixed_keys(state.config).items():
        if key not in known and value is not None:
            tree = replace_value(tree, key, value)
    return validate_config(tree)


def require_same_analysis(state: RunState, inputs: Inputs, directory: Path) -> None:
    """Refuse `inputs` whose data, priors or models differ from those of `state` in `directory`."""
    _refuse_differences(directory, _compare_configs(state.config, inputs.config))
    changed = [
        f"{key} holds other data"
        for key in state.fingerprints | inputs.fingerprints
        if state.fingerprints.get(key) != inputs.fingerprints.get(key)
    ]
    _refuse_differences(directory, changed)


def _flatten_fixed_keys(config: Config) -> dict[str, Any]:
    return flatten_tree(config.model_dump(mode="json", exclude=_MUTABLE_KEYS))


def _compare_configs(old: Config, new: Config, keys: Collection[str] | None = None) -> list[str]:
    """Describe each difference in the detectors, and in `keys` or else in any other fixed key."""
    before, after = (
        _flatten_fixed_keys(config)
        | {
            "models": sorted(set(config.models)),
            "injection": config.injection and "given",
            "cbc.waveform_options": config.cbc.waveform_options,
            _DETECTORS_LABEL: sorted(config.detectors),
        }
        for config in (old, new)
    )
    return [
        f"{key} was {json.dumps(value)} and is now {json.dumps(after[key])}"
        for key, value in before.items()
        if (keys is None or key in keys or key == _DETECTORS_LABEL)
        and after.get(key, value) != value
    ]


def _refuse_differences(directory: Path, differences: list[str]) -> None:
    if differences:
        raise InputError(
            f"{directory}: holds another analysis: {'; '.join(differences)}. "
            "Restore the inputs, or use a new directory"
        )
