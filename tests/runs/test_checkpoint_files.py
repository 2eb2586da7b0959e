"""Checkpoint files and their records, without a sampler."""

import contextlib
from pathlib import Path

import h5py
import numpy as np
import pytest

from chirpsieve.errors import InputError
from chirpsieve.io.names import CHECKPOINT_FILE, PREVIOUS_CHECKPOINT_FILE
from chirpsieve.parallel.communicator import Communicator
from chirpsieve.sampler.samples import Samples
from chirpsieve.storage.checkpoint import (
    CheckpointStore,
    CorruptCheckpointError,
    read_records,
    write_records,
)
from chirpsieve.storage.migrations import CHECKPOINT_FORMAT
from chirpsieve.storage.records import decode_record, encode_record


def write_file(path, *records):
    write_records(path, dict(enumerate(records)), Communicator())
    return path


def commit_record(store, record):
    with store.commit_checkpoint() as path:
        write_file(path, record)


def create_store(directory, *records):
    """Return a store in `directory` that has committed each of `records` as a checkpoint."""
    store = CheckpointStore(directory)
    for record in records:
        commit_record(store, record)
    return store


def test_records_round_trip_exactly():
    arrays = [np.arange(6.0).reshape(2, 3).T / 7, np.empty((0, 5)), np.array([1j]), np.ones(3) > 0]
    scalars = [0.1 + 0.2, -np.inf, 2**127 + 1, None, "é", np.float32(0.1), np.int64(3)]
    decoded = decode_record(encode_record({"arrays": arrays, "scalars": scalars}))
    assert decoded["scalars"] == scalars
    for actual, expected in zip(decoded["arrays"], arrays, strict=True):
        np.testing.assert_array_equal(actual, expected, strict=True)


def test_every_bit_flip_and_truncation_is_detected(tmp_path):
    records = [b"master" * 20, b"chain" * 10]
    contents, path = write_file(tmp_path / "valid", *records).read_bytes(), tmp_path / "corrupt"
    for position in range(len(contents)):
        flipped = bytearray(contents)
        flipped[position] ^= 1 << position % 8
        path.write_bytes(flipped)
        with contextlib.suppress(CorruptCheckpointError):  # a flip in padding is harmless
            assert read_records(path) == records
    for length in range(0, len(contents), 97):
        path.write_bytes(contents[:length])
        with pytest.raises(CorruptCheckpointError):
            read_records(path)


def test_only_the_last_two_checkpoints_are_kept(tmp_path):
    create_store(tmp_path, b"first", b"second", b"third")
    records_by_file = {path.name: read_records(path) for path in tmp_path.iterdir()}
    assert records_by_file == {CHECKPOINT_FILE: [b"third"], PREVIOUS_CHECKPOINT_FILE: [b"second"]}


def test_corrupt_file_never_replaces_a_valid_one(tmp_path):
    store = create_store(tmp_path, b"first", b"second")
    with pytest.raises(CorruptCheckpointError), store.commit_checkpoint() as path:
        path.write_bytes(b"a write that failed silently")
    assert CheckpointStore(tmp_path).load_records() == [b"second"]

    (tmp_path / CHECKPOINT_FILE).write_bytes(b"")
    next_store = CheckpointStore(tmp_path)
    assert next_store.load_records() == [b"first"]
    commit_record(next_store, b"second again")
    assert read_records(tmp_path / PREVIOUS_CHECKPOINT_FILE) == [b"first"]


def test_crash_between_the_two_renames_preserves_the_last_checkpoint(tmp_path, monkeypatch):
    store, original_replace = create_store(tmp_path, b"first", b"second"), Path.replace

    def replace_and_crash(path, target):
        original_replace(path, target)
        raise SystemExit

    monkeypatch.setattr(Path, "replace", replace_and_crash)
    with pytest.raises(SystemExit):
        commit_record(store, b"third")
    assert CheckpointStore(tmp_path).load_records() == [b"second"]


def test_later_format_is_rejected_and_not_reported_as_corrupt(tmp_path):
    create_store(tmp_path, b"first", b"second")
    with h5py.File(tmp_path / CHECKPOINT_FILE, "r+") as file:
        file.attrs["format_version"] = CHECKPOINT_FORMAT + 1
    with pytest.raises(InputError, match="needs a later chirpsieve"):
        CheckpointStore(tmp_path).load_records()


def test_sample_storage_is_bounded_and_evenly_spaced():
    samples, batch_size, record_sizes = Samples(ladder_count=2), 4096, []
    for start in range(0, 256 * batch_size, batch_size):
        sweeps = np.arange(start, start + batch_size)
        rows = [{"at": sweep} for sweep in sweeps[sweeps % samples.row_stride == 0]]
        draws = [{"at": np.array([sweep])} for sweep in sweeps[sweeps % samples.draw_stride == 0]]
        samples.append_sweeps(batch_size, [rows] * 2, [draws] * 2, target=1000)
        record_sizes.append(len(encode_record(vars(samples))))
    assert max(record_sizes) < 1.01 * max(record_sizes[:16])
    expected_row_sweeps = range(0, samples.sweep_count, samples.row_stride)
    assert np.array_equal(samples.get_column("at")[1], expected_row_sweeps)
    draw_sweeps = [draw["at"].item() for draw in samples.draws[1]]
    assert draw_sweeps == list(range(0, samples.sweep_count, samples.draw_stride))
