import os
import re
from contextlib import contextmanager
from pathlib import Path

import pytest

from noron import FileError
from noron.files import check_output, expanded, reading, remove, replacing, unused_name

posix = pytest.mark.skipif(os.name != "posix", reason="needs links and permission bits")
windows = pytest.mark.skipif(os.name != "nt", reason="only Windows locks a file that is open")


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
        ("a/b.csv", re.escape(f"no file {str(Path('a/b.csv'))!r}.") + "$"),
        ("a.**", "no file" if os.name == "posix" else "Cannot read"),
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


@posix
def test_replacing_keeps_links_and_permissions(old):
    old.chmod(0o600)
    Path("link").symlink_to(old)
    with replacing("link") as file:
        file.write(b"new")
    assert (old.read_bytes(), old.stat().st_mode & 0o777, Path("link").is_symlink()) == (b"new", 0o600, True)


@pytest.mark.parametrize("alias", ["marks.csv", "folder/../marks.csv", pytest.param("soft", marks=posix), "hard"])
def test_an_input_is_never_an_output_under_any_name(old, alias):
    Path("folder").mkdir()
    if alias == "soft":
        Path("soft").symlink_to(old)
    Path("hard").hardlink_to(old)
    for output, source in (alias, old), (old, alias):
        with pytest.raises(FileError, match="own input"):
            check_output(output, "absent.csv", source, force=True)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        (".", "folder"),
        ("a/b.csv", "no folder"),
        ("marks.csv", "read-only"),
        pytest.param("loop", "links", marks=posix),
        ("n" * 300, "too long" if os.name == "posix" else "Cannot write"),
    ],
)
def test_a_place_that_cannot_be_written_is_refused_before_the_work(old, name, message):
    old.chmod(0o444)
    if name == "loop":
        Path("loop").symlink_to("loop")
    with pytest.raises(FileError, match=message):
        check_output(name, force=True)


@windows
def test_a_file_that_another_program_has_open_is_left_whole(old):
    with old.open("rb"), pytest.raises(FileError, match="Close it there"), replacing(old) as file:
        file.write(b"new")
    assert [path.read_bytes() for path in Path().iterdir()] == [b"old"]


@windows
def test_a_write_waits_for_a_reader_that_soon_lets_go(old, monkeypatch):
    with old.open("rb") as reader:
        monkeypatch.setattr("time.sleep", lambda seconds: reader.close())
        with replacing(old) as file:
            file.write(b"new")
    assert old.read_bytes() == b"new"


@contextmanager
def held(path, *, shares_reading):
    """Keep a file open as Excel does."""
    import _winapi

    handle = _winapi.CreateFile(str(path), _winapi.GENERIC_READ, int(shares_reading), 0, _winapi.OPEN_EXISTING, 0, 0)
    try:
        yield
    finally:
        _winapi.CloseHandle(handle)


@windows
def test_a_file_that_is_locked_as_excel_locks_it_is_refused_before_the_work(old):
    with held(old, shares_reading=True), pytest.raises(FileError, match="Close it there"):
        check_output(old, force=True)


@windows
def test_a_file_that_excel_shares_is_read_and_one_that_it_keeps_says_so(old):
    with held(old, shares_reading=True), reading(old) as file:
        assert file.read() == b"old"
    with held(old, shares_reading=False), pytest.raises(FileError, match=r"Cannot read .* Excel"), reading(old):
        pass


@windows
def test_a_folder_is_not_taken_for_a_locked_file():
    with pytest.raises(FileError, match="it is a folder"), reading("."):
        pass


@pytest.mark.parametrize(
    ("number", "words"),
    [(32, "Excel"), (33, "Excel"), (1224, "Excel"), (112, r"[Dd]isk( full)?\.$")]
    if os.name == "nt"
    else [(28, "No space left on device"), (32, "Broken pipe")],
)
def test_the_number_in_an_error_from_polars_is_read_as_this_system_means_it(old, number, words):
    with pytest.raises(FileError, match=words), replacing(old):
        raise RuntimeError(f"underlying IO error: some words (os error {number})")


def test_removing_takes_a_file_a_folder_or_nothing(old):
    Path("folder/inner").mkdir(parents=True)
    for name in old, "folder", "absent":
        remove(Path(name))
    assert list(Path().iterdir()) == []


@windows
def test_removing_an_open_file_says_so_or_waits_for_its_reader(old, monkeypatch):
    with old.open("rb") as reader:
        with pytest.raises(FileError, match="in use"):
            remove(old)
        monkeypatch.setattr("time.sleep", lambda seconds: reader.close())
        remove(old)
    assert not old.exists()


def test_checking_a_place_changes_nothing_there(old):
    for name in old, "new.csv":
        check_output(name, force=True)
    assert [path.read_bytes() for path in Path().iterdir()] == [b"old"]


def test_a_tilde_alone_is_the_home_folder():
    assert expanded("~/marks.csv") == Path.home() / "marks.csv"


@posix
def test_an_unused_name_passes_over_files_and_broken_links():
    Path("marks-2.csv").symlink_to("absent")
    assert unused_name("marks", ".csv") == Path("marks-3.csv")
