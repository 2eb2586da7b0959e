"""Every field has an explicit stored key, and released checkpoints gain every config key."""

from dataclasses import dataclass, fields

import numpy as np
import pytest

from chirpsieve.config.load import flatten_tree
from chirpsieve.config.schema import Config
from chirpsieve.io.names import CHECKPOINT_FILE
from chirpsieve.models.registry import create_posterior
from chirpsieve.storage.arrays import encode_objects
from chirpsieve.storage.checkpoint import read_records
from chirpsieve.storage.codec import decode_chain, decode_run_state, encode_chain, encode_run_state
from chirpsieve.storage.keys import FIELD_KEYS
from chirpsieve.storage.records import decode_record
from released.archives import extract_analysis


def assert_trees_equal(actual, expected):
    if isinstance(expected, dict):
        assert actual.keys() == expected.keys()
        for key, value in expected.items():
            assert_trees_equal(actual[key], value)
    elif isinstance(expected, list):
        for pair in zip(actual, expected, strict=True):
            assert_trees_equal(*pair)
    else:
        np.testing.assert_array_equal(actual, expected, strict=isinstance(expected, np.ndarray))


@pytest.mark.parametrize("cls", FIELD_KEYS)
def test_every_field_has_its_own_key(cls):
    assert set(FIELD_KEYS[cls]) == {field.name for field in fields(cls)}
    assert len(set(FIELD_KEYS[cls].values())) == len(FIELD_KEYS[cls])


def test_an_array_with_no_stored_key_is_refused():
    @dataclass
    class State:
        values: np.ndarray

    with pytest.raises(TypeError, match=r"State\.values needs a StoredAs"):
        encode_objects([State(np.zeros(1))])


@pytest.mark.parametrize("name", ["automatic", "precessing", "signal", "arches"])
def test_a_migrated_checkpoint_survives_decoding_and_encoding(name, tmp_path):
    directory, _ = extract_analysis(name, tmp_path)
    master, *chains = read_records(directory / "warm_up" / CHECKPOINT_FILE)
    state = decode_run_state(master)
    actual, expected = decode_record(encode_run_state(state)), decode_record(master)
    actual_config, expected_config = (flatten_tree(x.pop("config")) for x in (actual, expected))
    assert actual_config | expected_config == actual_config
    assert_trees_equal(actual, expected)
    posterior = create_posterior(state.config, state.segment, state.setup)
    assert chains
    for record in chains:
        encoded = encode_chain(decode_chain(record, posterior))
        assert_trees_equal(decode_record(encoded), decode_record(record))


def test_the_migration_fixes_every_key_of_the_fitted_models(tmp_path):
    """A key that it missed would take a later default, and change a released run's prior."""
    directory, _ = extract_analysis("automatic", tmp_path)
    stored = decode_record(read_records(directory / "warm_up" / CHECKPOINT_FILE)[0])["config"]
    current = Config.model_validate(stored).model_dump(include={"segment", *stored["models"]})
    assert flatten_tree(current).keys() <= flatten_tree(stored).keys()
