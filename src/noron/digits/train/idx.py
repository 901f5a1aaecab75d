"""Reading IDX files, the format of MNIST, gzipped or not."""

import gzip
import math
import os
import zlib

import numpy as np
from numpy.typing import NDArray

from noron.errors import FileError
from noron.files import PathLike, reading

_IDX_OF_BYTES = b"\0\0\x08"


def read_idx(path: PathLike) -> NDArray[np.uint8]:
    """Read the bytes of an IDX file such as MNIST's: images (n x height x width, 255 for ink) or labels (n)."""
    with reading(path) as file:
        data = file.read()
    try:
        data = gzip.decompress(data) if data.startswith(b"\x1f\x8b") else data
        if data[:3] != _IDX_OF_BYTES:
            raise ValueError
        shape = np.frombuffer(data, ">u4", data[3], offset=4).tolist()
        return np.frombuffer(data, np.uint8, math.prod(shape), offset=4 + 4 * len(shape)).reshape(shape)
    except (ValueError, IndexError, OverflowError, EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise FileError("digits.not-idx", path=os.fspath(path)) from error
