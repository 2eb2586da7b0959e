"""Typed states, priors and tuning as flat dictionaries of arrays, by their `StoredAs` keys."""

from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any, NamedTuple, get_args, get_origin, get_type_hints

import numpy as np

from chirpsieve.models.registry import get_definitions
from chirpsieve.models.setup import Setup
from chirpsieve.models.stored import StoredAs
from chirpsieve.moves.protocol import Parameters

type Arrays = dict[str, np.ndarray]

# Stored keys of a `Setup`.
_REFERENCE_PSD_KEY, _INITIAL_PREFIX = "psd", "first/"


class _Field(NamedTuple):
    """A field with no `key` holds a nested class, `value_type`."""

    name: str
    key: str | None
    value_type: Any
    is_by_detector: bool


def encode_objects(objects: Iterable[Any], detector: str = "") -> Arrays:
    """The arrays of all `objects`, with `detector` in their keys. A None is not stored."""
    arrays: Arrays = {}
    for instance in objects:
        cls: type = type(instance)
        for field in _list_fields(cls):
            value = getattr(instance, field.name)
            for name, item in value.items() if field.is_by_detector else [(detector, value)]:
                if field.key is None:
                    arrays |= encode_objects([item], name)
                elif item is not None:
                    arrays[field.key.format(detector=name)] = np.asarray(item)
    return arrays


def decode_object(cls: type, arrays: Arrays, detectors: Sequence[str], detector: str = "") -> Any:
    """The instance of `cls` that `arrays` hold.

    A field that is by detector gets those of `detectors` that are stored. Any other field that is
    not stored gets its default. `detector` is the key of an enclosing dictionary.
    """

    def decode_value(field: _Field, name: str) -> Any:
        if field.key is None:
            return decode_object(field.value_type, arrays, detectors, name)
        array = arrays[field.key.format(detector=name)]
        return float(array) if field.value_type is float else array

    values = {}
    for field in _list_fields(cls):
        names = _find_stored(field, arrays, detectors if field.is_by_detector else [detector])
        if field.is_by_detector:
            values[field.name] = {name: decode_value(field, name) for name in names}
        elif names or field.key is None:
            values[field.name] = decode_value(field, detector)
    return cls(**values)


class ModelCodec:
    """Converts the parameters and the setup of a run with these `models` and `detectors`."""

    def __init__(self, models: Sequence[str], detectors: Sequence[str]) -> None:
        self.detectors, self._definitions = detectors, get_definitions(models)

    @staticmethod
    def encode_parameters(parameters: Parameters) -> Arrays:
        """The arrays of all states in `parameters`."""
        return encode_objects(parameters.values())

    def decode_parameters(self, arrays: Arrays) -> Parameters:
        """The states of those models that have any key in `arrays`."""
        return {
            name: decode_object(definition.state_type, arrays, self.detectors)
            for name, definition in self._definitions.items()
            if _is_stored(definition.state_type, arrays, self.detectors)
        }

    @classmethod
    def encode_setup(cls, setup: Setup) -> Arrays:
        """The arrays of `setup`."""
        initial = cls.encode_parameters(setup.initial_parameters)
        return (
            encode_objects(setup.priors.values())
            | {_INITIAL_PREFIX + key: array for key, array in initial.items()}
            | {_REFERENCE_PSD_KEY: setup.reference_psd}
        )

    def decode_setup(self, arrays: Arrays) -> Setup:
        """The setup that `arrays` hold."""
        priors = {
            name: decode_object(definition.prior_type, arrays, self.detectors)
            for name, definition in self._definitions.items()
            if definition.prior_type
        }
        initial = {
            key.removeprefix(_INITIAL_PREFIX): array
            for key, array in arrays.items()
            if key.startswith(_INITIAL_PREFIX)
        }
        return Setup(arrays[_REFERENCE_PSD_KEY], priors, self.decode_parameters(initial))


@cache
def _list_fields(cls: type) -> list[_Field]:
    fields = []
    for name, hint in get_type_hints(cls, include_extras=True).items():
        keys = [x.key for x in getattr(hint, "__metadata__", ()) if isinstance(x, StoredAs)]
        value_type = get_args(hint)[0] if keys else hint
        if is_by_detector := get_origin(value_type) is dict:
            value_type = get_args(value_type)[1]
        if not keys and not (isinstance(value_type, type) and get_type_hints(value_type)):
            raise TypeError(f"{cls.__name__}.{name} needs a StoredAs annotation")
        fields.append(_Field(name, keys[0] if keys else None, value_type, is_by_detector))
    return fields


def _find_stored(field: _Field, arrays: Arrays, detectors: Sequence[str]) -> list[str]:
    """Those of `detectors` for which `arrays` hold any part of `field`."""
    if field.key is None:
        return [name for name in detectors if _is_stored(field.value_type, arrays, [name])]
    return [name for name in detectors if field.key.format(detector=name) in arrays]


def _is_stored(cls: type, arrays: Arrays, detectors: Sequence[str]) -> bool:
    return any(_find_stored(field, arrays, detectors) for field in _list_fields(cls))
