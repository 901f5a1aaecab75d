import gzip
import struct

import numpy as np
import pytest

from digit_collections import read_pendigits, read_semeion
from noron.digits.train.idx import read_idx
from noron.errors import FileError

IDX = struct.pack(">4I", 0x803, 2, 2, 3) + bytes(range(12))


@pytest.mark.parametrize("data", [IDX, gzip.compress(IDX)], ids=["plain", "gzipped"])
def test_an_idx_file_is_read_in_its_own_shape(tmp_path, data):
    (path := tmp_path / "images").write_bytes(data)
    assert np.array_equal(read_idx(path), np.arange(12).reshape(2, 2, 3))


def test_pen_strokes_are_turned_the_right_way_up(tmp_path):
    stroke = ".PEN_DOWN\n 1 9\n 2 3\n.PEN_UP\n.DT 100\n"
    (path := tmp_path / "pen").write_text(f'.SEGMENT DIGIT 0-1 ? "7"\n{stroke * 2}.SEGMENT DIGIT 2 ? "1"\n{stroke}')
    digits, labels = read_pendigits(path)
    assert labels.tolist() == [7, 1]
    assert [[line.tolist() for line in digit] for digit in digits] == [[[[1, -9], [2, -3]]] * n for n in (2, 1)]


def test_a_semeion_row_is_pixels_and_then_the_label(tmp_path):
    np.savetxt(path := tmp_path / "semeion", [np.r_[np.eye(256)[18], np.eye(10)[4]]])
    inks, labels = read_semeion(path)
    assert (np.argwhere(inks).tolist(), labels.tolist()) == ([[0, 1, 2]], [4])


@pytest.mark.parametrize("data", [b"", b"hello", IDX[:3], IDX[:-1], gzip.compress(IDX)[:-9]], ids=range(5))
def test_a_wrong_or_short_file_is_refused(tmp_path, data):
    (path := tmp_path / "odd").write_bytes(data)
    with pytest.raises(FileError, match=r"odd.* is not .* or is cut short"):
        read_idx(path)
    for read in read_pendigits, read_semeion:
        with pytest.raises((ValueError, EOFError)):
            read(path)
