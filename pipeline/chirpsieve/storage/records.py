"""Nested dictionaries, lists, scalars and arrays as bytes, exactly and without pickle.

A record is the length of a JSON tree, that tree, and the array data that it points into.
"""

import json
import math
from typing import Any

import numpy as np

_ARRAY_TAG, _LENGTH_BYTES = "$array", 8


def encode_record(tree: Any) -> bytes:
    """The bytes of `tree`."""
    data = bytearray()

    def store_array(value: np.ndarray | np.generic) -> Any:
        if isinstance(value, np.generic):
            return value.item()
        pointer = {_ARRAY_TAG: [value.dtype.str, value.shape, len(data)]}
        data.extend(value.tobytes())
        return pointer

    text = json.dumps(tree, default=store_array).encode()
    return len(text).to_bytes(_LENGTH_BYTES, "little") + text + data


def decode_record(record: bytes) -> Any:
    """The tree that `record` holds."""
    data_start = _LENGTH_BYTES + int.from_bytes(record[:_LENGTH_BYTES], "little")

    def load_array(node: dict[str, Any]) -> Any:
        if _ARRAY_TAG not in node:
            return node
        dtype, shape, offset = node[_ARRAY_TAG]
        values = np.frombuffer(record, dtype, math.prod(shape), data_start + offset)
        return values.reshape(shape).copy()

    return json.loads(record[_LENGTH_BYTES:data_start], object_hook=load_array)
