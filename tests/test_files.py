import os
from pathlib import Path

import pytest

from noron import FileError
from noron.files import check_output, reading, replacing, unused_name

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs links and permission bits")


@pytest.fixture(autouse=True)
def old(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("marks.csv").write_bytes(b"old")
    return Path("marks.csv")


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("mark.csv", "no file 'mark.csv'. Did you mean 'marks.csv'"),
        ("~marks.csv", "Did you mean 'marks.csv'"),
        ("marks", "Did you mean 'marks.csv'"),
        ("marks.xlsx", "Did you mean 'marks.csv'"),
        ("a/b.csv", "no file 'a/b.csv'.$"),
        ("a.**", "no file"),
        (".", "Cannot read"),
    ],
)
def test_a_file_that_cannot_be_read_is_named(name, message):
    with pytest.raises(FileError, match=message), reading(name):
        pass


@pytest.mark.parametrize(("mishap", "raised"), [(KeyboardInterrupt, KeyboardInterrupt), (OSError("full"), FileError)])
def test_a_failed_write_leaves_the_old_file_and_no_draft(old, mishap, raised):
    def write():
        with replacing(old) as file:
            file.write(b"new")
            raise mishap

    with pytest.raises(raised):
        write()
    assert [path.read_bytes() for path in Path().iterdir()] == [b"old"]


def test_replacing_keeps_links_and_permissions(old):
    old.chmod(0o600)
    Path("link").symlink_to(old)
    with replacing("link") as file:
        file.write(b"new")
    assert (old.read_bytes(), old.stat().st_mode & 0o777, Path("link").is_symlink()) == (b"new", 0o600, True)


@pytest.mark.parametrize("alias", ["marks.csv", "folder/../marks.csv", "soft", "hard"])
def test_an_input_is_never_an_output_under_any_name(old, alias):
    Path("folder").mkdir()
    Path("soft").symlink_to(old)
    Path("hard").hardlink_to(old)
    for output, source in (alias, old), (old, alias):
        with pytest.raises(FileError, match="own input"):
            check_output(output, "absent.csv", source, force=True)


@pytest.mark.parametrize(
    ("name", "message"),
    [(".", "folder"), ("a/b.csv", "no folder"), ("marks.csv", "read-only"), ("loop", "links"), ("n" * 300, "too long")],
)
def test_a_place_that_cannot_be_written_is_refused_before_the_work(old, name, message):
    old.chmod(0o444)
    Path("loop").symlink_to("loop")
    with pytest.raises(FileError, match=message):
        check_output(name, force=True)


def test_an_unused_name_passes_over_files_and_broken_links():
    Path("marks-2.csv").symlink_to("absent")
    assert unused_name("marks", ".csv") == Path("marks-3.csv")
