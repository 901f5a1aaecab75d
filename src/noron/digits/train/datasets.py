"""Labelled samples: from IDX files, from a folder for each label, or from memory."""

import math
import os
import re
import unicodedata
from collections.abc import Sequence, Sized
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from noron.digits.preprocess.images import SUFFIXES, ImageSource, open_image
from noron.digits.recognise.features import Inks
from noron.digits.segment.crops import single_ink
from noron.digits.strokes import FINE_PEN, Strokes, draw, is_drawing
from noron.digits.train.idx import read_idx
from noron.errors import FileError, NoronError
from noron.files import PathLike, expanded
from noron.messages import Message, listed, sentences, suggest
from noron.options import Progress

LabelledSource = PathLike | tuple[Sequence[ImageSource | Strokes], Sequence[Any]]

_LONGEST_SIDE = 512  # Pixels kept of a picture, since a folder of whole photos would fill the memory.
_IDX_IMAGES = re.compile(r"images(.)idx3(?=.ubyte(\.gz)?$)")
_TEST_PART = re.compile(r"t10k|test")


@dataclass(frozen=True)
class LabelledInks:
    """Inks and their labels. ``originals`` are the images or drawings that they were found in.

    ``names`` say where each came from, and ``skipped`` why any image was left out.
    """

    inks: Inks
    labels: list[str]
    names: list[str]
    originals: Sequence[Any] | np.ndarray
    skipped: list[Message] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.labels)

    def take(self, rows: Sequence[int]) -> "LabelledInks":
        columns: list[Any] = [self.inks, self.labels, self.names, self.originals]
        inks, labels, names, originals = ([column[row] for row in rows] for column in columns)
        return LabelledInks(inks, labels, names, originals)


def sources(data: LabelledSource) -> tuple[LabelledSource, Path | None]:
    """Return what to learn from, and the test set if ``data`` is a folder that has IDX files for both."""
    if not isinstance(data, str | os.PathLike):
        return _as_pair(data), None
    if not (path := expanded(data)).is_dir():
        return data, None
    found = {file.name.removesuffix(".gz"): file for file in _entries(path) if _is_idx_images(file)}
    tests = [file for name, file in found.items() if _TEST_PART.search(name)]
    others = [file for file in found.values() if file not in tests]
    if len(tests) > 1 or len(others) > 1:
        names = listed(file.name for file in found.values())
        raise FileError("digits.several-collections", path=str(path), names=names)
    return (*others, *tests, path)[0], tests[0] if others and tests else None


def read_labelled(
    data: LabelledSource, progress: Progress = lambda share: None, *, pen: float = FINE_PEN
) -> LabelledInks:
    """Read an IDX file with its partner, a folder for each label, or a pair of images and labels.

    An image may also be a list of strokes, which are drawn with that ``pen``.
    """
    if isinstance(data, tuple):
        images, labels = data
        if len(images) != len(labels):
            raise NoronError("digits.image-count", images=len(images), labels=len(labels))
        return _from_images(images, labels, [f"image {index}" for index in range(len(labels))], progress, pen)
    path = expanded(data)
    if not path.is_dir():
        return _from_idx(path)
    if not (files := _image_files(path)):
        raise FileError("digits.no-labelled-images", path=str(path), advice=Message("digits.layouts"))
    return _from_images(files, [file.parent.name for file in files], [str(file) for file in files], progress, pen)


def input_files(data: PathLike) -> list[Path]:
    """Return the files that ``data`` stands for, which no output may replace."""
    paths = [expanded(source) for source in sources(data) if source and not isinstance(source, tuple)]
    return [file for path in paths for file in (_image_files(path) if path.is_dir() else _idx_pair(path))]


def _as_pair(data: Any) -> LabelledSource:
    if not (isinstance(data, tuple | list) and len(data) == 2 and all(isinstance(part, Sized) for part in data)):
        raise NoronError("digits.not-samples")
    return data[0], data[1]


def _entries(folder: Path) -> list[Path]:
    """What a person sees in a folder, without the hidden files and __MACOSX that systems add."""
    try:
        return sorted(entry for entry in folder.iterdir() if not entry.name.startswith((".", "__")))
    except OSError as error:
        raise FileError("digits.unreadable-folder", folder=str(folder), cause=error.strerror) from error


def _image_files(folder: Path) -> list[Path]:
    files = (file for label in _entries(folder) if label.is_dir() for file in _entries(label))
    return [file for file in files if file.suffix.lower() in SUFFIXES]


def _is_idx_images(path: Path) -> bool:
    return bool(_IDX_IMAGES.search(path.name)) and path.is_file()


def _idx_pair(path: Path) -> tuple[Path, Path]:
    """Return the file of images and the file of labels, given either."""
    if not path.exists():
        neighbours = [other.name for other in path.parent.glob("[!.]*") if other.is_dir() or "idx" in other.name]
        raise FileError(sentences(Message("digits.absent", path=str(path)), suggest(path.name, neighbours)))
    name = re.sub(r"labels(.)idx1", r"images\1idx3", path.name)
    if not _IDX_IMAGES.search(name):
        raise FileError("digits.no-labels", path=str(path), advice=Message("digits.layouts"))
    partner = _IDX_IMAGES.sub(r"labels\1idx1", name)
    return _zipped_or_not(path.with_name(name)), _zipped_or_not(path.with_name(partner))


def _from_idx(path: Path) -> LabelledInks:
    images_file, labels_file = _idx_pair(path)
    images, labels = read_idx(images_file), read_idx(labels_file)
    if images.ndim != 3 or labels.shape != images.shape[:1] or not images.size:
        raise FileError(
            "digits.idx-shapes",
            images=images_file.name,
            shape=images.shape,
            labels=labels_file.name,
            other=labels.shape,
        )
    inks = images * np.float32(1 / max(float(images.max()), 1))
    return LabelledInks(
        inks, [str(label) for label in labels.tolist()], [f"image {index}" for index in range(len(inks))], images
    )


def _zipped_or_not(path: Path) -> Path:
    plain = path.name.removesuffix(".gz")
    return next(filter(Path.is_file, (path, path.with_name(plain), path.with_name(f"{plain}.gz"))), path)


def _from_images(
    images: Sequence[Any], labels: Sequence[Any], names: list[str], progress: Progress, pen: float
) -> LabelledInks:
    inks, kept, skipped = [], [], []
    for index, image in enumerate(images):
        progress(index / len(images))
        try:
            ink = draw(image, pen=pen) if is_drawing(image) else single_ink(open_image(image))
        except FileError as error:
            skipped.append(error.message)
            continue
        if not ink.any():
            skipped.append(Message("digits.blank-image", name=names[index]))
            continue
        inks.append(np.asarray(Image.fromarray(ink).reduce(math.ceil(max(ink.shape) / _LONGEST_SIDE))))
        kept.append(index)
    if not kept:
        raise NoronError(sentences(Message("digits.no-images"), *skipped[:1]))
    labels, names, images = ([column[index] for index in kept] for column in (labels, names, images))
    return LabelledInks(inks, [*map(_as_label, labels)], names, images, skipped)


def _as_label(label: object) -> str:
    """7.0 is the digit 7, and an accent is the same however the system spells a folder's name."""
    if isinstance(label, float | np.floating) and float(label).is_integer():
        label = int(label)
    return unicodedata.normalize("NFC", str(label).strip())
