"""Atomic file replacement, and the removal of temporary files."""

import os
import time

import pytest

from chirpsieve.io.atomic import TEMPORARY_PREFIX, remove_temporary_files, write_atomically


def test_concurrent_writers_have_separate_paths_with_the_target_suffix(tmp_path):
    path = tmp_path / "psd" / "H1.dat"
    with write_atomically(path) as outer_path:
        outer_path.write_text("outer")
        with write_atomically(path, durable=False) as inner_path:
            assert inner_path.suffix == path.suffix
            inner_path.write_text("inner")
        assert path.read_text() == "inner"
    assert path.read_text() == "outer"
    assert list(path.parent.iterdir()) == [path]


def test_failed_write_keeps_the_old_file(tmp_path):
    path = tmp_path / "result.h5"
    path.write_text("old")

    def write_and_fail():
        with write_atomically(path) as temporary_path:
            temporary_path.write_text("new")
            raise OSError("disk full")

    with pytest.raises(OSError, match="disk full"):
        write_and_fail()
    assert path.read_text() == "old"
    assert list(tmp_path.iterdir()) == [path]


def test_permissions_follow_the_umask(tmp_path):
    (tmp_path / "direct").touch()
    with write_atomically(tmp_path / "atomic") as temporary_path:
        temporary_path.touch()
    assert (tmp_path / "atomic").stat().st_mode == (tmp_path / "direct").stat().st_mode


def test_a_write_removes_only_stale_temporary_files(tmp_path):
    stale, recent = (tmp_path / f"{TEMPORARY_PREFIX}{x}.index[1].html" for x in "ab")
    stale.touch()
    recent.touch()
    os.utime(stale, (time.time() - 2 * 86400,) * 2)
    with write_atomically(tmp_path / "index[1].html") as temporary_path:
        temporary_path.touch()
    assert (stale.exists(), recent.exists()) == (False, True)


def test_cleanup_covers_the_products_but_not_a_nested_run(tmp_path):
    paths = [tmp_path / x / f"{TEMPORARY_PREFIX}0.file" for x in (".", "figures", "clean", "other")]
    for path in paths:
        path.parent.mkdir(exist_ok=True)
        path.touch()
    remove_temporary_files(tmp_path)
    assert [path.exists() for path in paths] == [False, False, False, True]
