"""Any picture, from a file, bytes, Pillow or an array, as upright grey levels."""

import io
import os
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import partial
from itertools import islice
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps, ImageSequence, UnidentifiedImageError

from noron.errors import FileError, NoronError
from noron.files import PathLike, reading
from noron.messages import Message

Grey = NDArray[np.uint8]
ImageSource = PathLike | bytes | Image.Image | NDArray[Any]

# Input limits.
MAX_PIXELS = 250_000_000  # The largest phone cameras give 200 million.
MAX_CHANNELS = 4
MAX_PAGES = 200

# File formats.
_READABLE = (".png", ".jpg", ".jpeg", ".webp", ".avif", ".tif", ".tiff", ".bmp", ".gif", ".pbm", ".pgm", ".ppm")
SUFFIXES = (*_READABLE, ".heic", ".heif", ".pdf")
_HEIC_BRANDS = (b"ftyphei", b"ftyphev")
_PDF, _PDF_SIDE = b"%PDF-", 3000  # Pixels along a page, whatever size it claims: some 250 dpi for A4.
_FORMATS = ("PNG", "JPEG", "WEBP", "AVIF", "TIFF", "BMP", "GIF", "PPM")
_PILLOW_SETTINGS = threading.Lock()  # It also keeps PDFium to one thread, as that requires.

# A transparent image shows a written sheet if 1 pixel in so many differs from the median by so many levels.
_INK_DIFFERENCE, _PIXELS_PER_INK = 48, 500

_Name = Callable[[], str]  # What an error calls the picture. It is worded only then.


def open_image(source: ImageSource) -> Grey:
    """Return a picture as rows of grey levels from 0 to 255, turned as its EXIF tag asks."""
    if isinstance(source, Image.Image):
        with _decoding(partial(Message, "digits.the-image")):  # Pillow reads a file only when its pixels are needed.
            _check_size(*source.size, partial(Message, "digits.the-image"))
            return _to_grey(ImageOps.exif_transpose(source))
    if isinstance(source, bytes | str | os.PathLike):
        with _opened(source) as (file, name):
            if _is_pdf(file) and (count := _count_pages(file, name)) > 1:
                raise FileError("formfiles.several-pages", name=name(), count=count)
            return _decode(file, name)
    pixels = as_numbers(source)
    if pixels.ndim == 3 and pixels.shape[2] == 1:
        pixels = pixels[:, :, 0]
    if not (pixels.ndim == 2 or (pixels.ndim == 3 and pixels.shape[2] <= MAX_CHANNELS)):
        raise NoronError("digits.image-shape", shape=pixels.shape)
    _check_size(pixels.shape[1], pixels.shape[0], partial(Message, "digits.the-array"))
    return as_levels(pixels) if pixels.ndim == 2 else _to_grey(Image.fromarray(as_levels(pixels)))


def pages_of(source: ImageSource) -> list[Callable[[], Grey]]:
    """Return a way to open each page of a PDF or TIFF file, or else the one picture."""
    if not isinstance(source, bytes | str | os.PathLike):
        return [partial(open_image, source)]

    def open_page(page: int) -> Grey:
        with _opened(source) as (file, name):
            return _decode(file, name, page)

    with _opened(source) as (file, name):
        if (count := _count_pages(file, name)) > MAX_PAGES:
            raise FileError("formfiles.too-many-pages", name=name(), most=MAX_PAGES)
    return [partial(open_page, page) for page in range(count)]


def as_numbers(source: object) -> NDArray[Any]:
    """Return ``source`` as an array, if it is a block of numbers with something in it."""
    try:
        numbers = np.asarray(source)
    except ValueError:
        raise NoronError("digits.ragged") from None
    if numbers.dtype.kind not in "buif" or not numbers.size:
        found = Message("digits.empty-array") if not numbers.size else type(source).__name__
        raise NoronError("digits.not-an-image", found=found)
    return numbers


def as_levels(pixels: NDArray[Any]) -> Grey:
    """Bring numbers to 0..255. Those that lie in neither 0..1 nor 0..255 are stretched to fit."""
    low, high = float(pixels.min()), float(pixels.max())
    if not np.isfinite([low, high]).all():
        raise NoronError("digits.image-not-finite")
    if low >= 0 and 2 <= high <= 255:
        return pixels.astype(np.uint8, copy=False)
    low = min(low, 0)
    scaled = np.subtract(pixels, low, dtype=np.float32)
    scaled *= 255.5 / max(high - low, 1)
    return np.asarray(scaled, dtype=np.uint8)


@contextmanager
def _opened(source: PathLike | bytes) -> Iterator[tuple[BinaryIO, _Name]]:
    if isinstance(source, bytes):
        yield io.BytesIO(source), partial(Message, "digits.the-upload")
    else:
        with reading(source) as file:
            yield file if file.seekable() else io.BytesIO(file.read()), lambda: repr(os.fspath(source))


def _head(file: BinaryIO) -> bytes:
    file.seek(0)
    head = file.read(64)
    file.seek(0)
    return head


def _is_pdf(file: BinaryIO) -> bool:
    return _head(file).lstrip().startswith(_PDF)


def _is_heic(file: BinaryIO) -> bool:
    """The general brand is shared with AVIF, and is followed by those that say which it is."""
    head = _head(file)
    return head[4:].startswith(_HEIC_BRANDS) or (head[4:12] == b"ftypmif1" and b"hei" in head)


def _count_pages(file: BinaryIO, name: _Name) -> int:
    with _decoding(name):
        if _is_pdf(file):
            import pypdfium2

            with closing(pypdfium2.PdfDocument(file)) as document:
                return len(document)
        if not _head(file).startswith((b"II", b"MM")):
            return 1
        with Image.open(file, formats=("TIFF",)) as image:
            return sum(1 for _ in islice(ImageSequence.Iterator(image), MAX_PAGES + 1))


def _render_pdf(file: BinaryIO, name: _Name, number: int) -> Grey:
    import pypdfium2

    with closing(pypdfium2.PdfDocument(file)) as document:
        page = document[number]
        for picture in page.get_objects([pypdfium2.raw.FPDF_PAGEOBJ_IMAGE]):
            width, height = picture.get_px_size()
            _check_size(width, height, name)
        with closing(page.render(scale=_PDF_SIDE / max(page.get_size()), grayscale=True)) as bitmap:
            return np.array(bitmap.to_pil().convert("L"))


def _decode_heic(file: BinaryIO, name: _Name) -> Grey:
    try:
        import pi_heif
    except ModuleNotFoundError:  # It is left out where it has no wheel.
        raise FileError("formfiles.no-heic", name=name()) from None

    image = pi_heif.open_heif(file)  # It turns the picture upright itself.
    _check_size(image.size[0], image.size[1], name)
    return _to_grey(image.to_pillow())


def _decode(file: BinaryIO, name: _Name, page: int = 0) -> Grey:
    if _is_pdf(file) or _is_heic(file):
        with _decoding(name):
            return _render_pdf(file, name, page) if _is_pdf(file) else _decode_heic(file, name)
    with _decoding(name), Image.open(file, formats=_FORMATS) as image:
        if page:
            image.seek(page)
        _check_size(*image.size, name)
        image.draft("L", None)  # A JPEG then skips its colours.
        ImageOps.exif_transpose(image, in_place=True)
        return _to_grey(image)


@contextmanager
def _decoding(name: _Name) -> Iterator[None]:
    try:
        with _own_size_limit():
            yield
    except UnidentifiedImageError:
        raise FileError("digits.unknown-format", name=name()) from None
    except NoronError:
        raise
    except (OSError, SyntaxError, ValueError, EOFError, RuntimeError) as error:  # Each decoder has its own way.
        raise FileError("digits.damaged-image", name=name(), error=error) from error


@contextmanager
def _own_size_limit() -> Iterator[None]:
    """Set aside Pillow's limit, which is below some phones' photos, and its warnings about odd metadata."""
    with _PILLOW_SETTINGS, warnings.catch_warnings(action="ignore"):
        limit, Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS, None
        try:
            yield
        finally:
            Image.MAX_IMAGE_PIXELS = limit


def _check_size(width: int, height: int, name: _Name) -> None:
    if width * height > MAX_PIXELS:
        raise FileError("digits.too-many-pixels", name=name(), width=width, height=height, most=MAX_PIXELS // 10**6)


def _to_grey(image: Image.Image) -> Grey:
    if image.mode.startswith(("I", "F")):  # Pillow would clip these at 255.
        return as_levels(np.asarray(image))
    if not image.has_transparency_data:
        return np.asarray(image if image.mode == "L" else image.convert("L"))
    grey, opacity = image.convert("RGBA").convert("LA").split()
    backed = Image.new("L", image.size, _background_level(grey, opacity))
    backed.paste(grey, mask=opacity)
    return np.asarray(backed)


def _background_level(grey: Image.Image, opacity: Image.Image) -> int:
    """Choose the level behind clear pixels: more paper if a sheet is what shows, or else the opposite of the pen."""
    counts = np.array(grey.histogram(opacity))
    usual = int(np.searchsorted(counts.cumsum(), counts.sum() / 2))
    marked = counts[abs(np.arange(256) - usual) > _INK_DIFFERENCE].sum() > counts.sum() / _PIXELS_PER_INK
    if marked and counts.sum() > grey.width * grey.height / 2:
        return usual
    return 255 * (usual < 128)
