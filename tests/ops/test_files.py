"""A file is replaced whole or not at all."""

import errno
import os
import stat

import pytest
from django.core.management import call_command

from annolect.errors import UserError
from annolect.files import whole_file
from tests.cast import add_items


def write(path, content=b"new", **options):
    with whole_file(path, **options) as file:
        file.write(content)


@pytest.fixture
def old(tmp_path):
    (path := tmp_path / "old.json").write_bytes(b"old")
    return path


@pytest.mark.parametrize("command", [("report",), ("export", "--table", "items")])
def test_a_command_that_fills_the_disk_keeps_the_previous_file(study, old, monkeypatch, command):
    def full(handle):
        raise OSError(errno.ENOSPC, "No space left on device")

    add_items(study, 2)
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises((OSError, UserError), match="No space left"):
        call_command(*command, "pilot", "--out", old)
    assert [(path, path.read_bytes()) for path in old.parent.iterdir()] == [(old, b"old")]


def test_an_interrupted_write_leaves_nothing_behind(old):
    with pytest.raises(KeyboardInterrupt), whole_file(old) as file:
        file.write(b"half")
        raise KeyboardInterrupt
    assert [path.read_bytes() for path in old.parent.iterdir()] == [b"old"]


def test_a_link_is_followed_and_permissions_are_kept(old):
    old.chmod(0o640)
    (link := old.with_name("link")).symlink_to(old)
    write(link)
    assert (link.is_symlink(), old.read_bytes(), stat.S_IMODE(old.stat().st_mode)) == (True, b"new", 0o640)
    write(old, private=True)
    assert stat.S_IMODE(old.stat().st_mode) == 0o600


def test_the_first_writer_can_be_made_to_win(old):
    write(old, keep_existing=True)
    assert [path.read_bytes() for path in old.parent.iterdir()] == [b"old"]


def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with os.fdopen(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        write(pipe)
        assert (reader.read(), pipe.is_fifo()) == (b"new", True)


def test_an_error_names_the_path_that_was_asked_for(tmp_path):
    with pytest.raises(FileNotFoundError) as caught:
        write(tmp_path / "missing" / "report.html")
    assert caught.value.filename == str(tmp_path / "missing" / "report.html")
