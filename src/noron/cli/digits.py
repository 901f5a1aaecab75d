"""The commands that read handwritten digits, and photographed tables."""

import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NamedTuple

import typer

from noron.cli.options import Force, output_option
from noron.cli.terminal import print_json, tell, tell_error
from noron.errors import FileError, NoronError, harmless
from noron.files import check_output, expanded, replacing
from noron.messages import Message, counted, say

if TYPE_CHECKING:
    from noron.digits.preprocess.images import Grey
    from noron.digits.readings import DigitReading

Row = tuple[str, str | None, float | None, str]  # A file, its text, its least confidence, and any error.

IMAGE_HINT = "IMAGE is a photo, scan or drawing in PNG, JPEG, HEIC, PDF or another usual format, or a folder of them."


class _Page(NamedTuple):
    file: str
    number: int | None  # From 0, in a file that has several.
    open: "Callable[[], Grey]"

    @property
    def name(self) -> str:
        return self.file if self.number is None else f"{self.file}, {say('formfiles.page', number=self.number + 1)}"


def read(
    images: Annotated[list[str], typer.Argument(metavar="IMAGE", hidden=True)],
    *,
    single: Annotated[bool, typer.Option("--single", help="Each image holds exactly one digit.")] = False,
    model: Annotated[
        Path | None, typer.Option("--model", help="A model of your own, from 'digits train'.", metavar="MODEL")
    ] = None,
    output: Annotated[Path | None, output_option("A .csv or .xlsx file, with a row an image.", "OUT")] = None,
    boxes: Annotated[
        Path | None,
        typer.Option(help="A folder for pictures of the boxes, answers and what the network saw.", metavar="FOLDER"),
    ] = None,
    force: Force = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print a line of JSON for each image.")] = False,
) -> None:
    """Read the handwritten numbers in each IMAGE. A doubtful digit is shown as ?."""
    from noron.digits.overlay import draw_overlay
    from noron.digits.reader import read_digits
    from noron.digits.recogniser import load_recogniser

    files = [file for image in images for file in _files_at(image)]
    if output:
        from noron.tables import check_destination

        check_destination(output, *files, force=force)
    pages = [page for file in files for page in _pages(file)]
    pictures = _picture_paths(pages, expanded(boxes), force) if boxes else {}
    recogniser = load_recogniser(model)
    rows: list[Row] = []
    for page in pages:
        try:
            grey = page.open()
            reading = read_digits(grey, single=single, model=recogniser)
        except NoronError as error:
            _tell_unreadable(page.name, error)
            rows.append((page.name, None, None, error.message.worded()))
            continue
        least = min((round(one.confidence, 3) for one in reading.digits), default=None)
        rows.append((page.name, reading.text, least, ""))
        for note in reading.notes:
            tell(Message("formfiles.about", place=page.name, note=note))
        if as_json:
            place = {} if page.number is None else {"page": page.number}
            print_json({"file": _encodable(page.file)} | place | reading.to_dict())
        else:
            _show(page.name, reading, named=files != images or len(pages) > 1)
        if boxes:
            with replacing(pictures[page.name]) as picture:
                draw_overlay(grey, reading).save(picture, "PNG")
    if output:
        _write(rows, output, force)
    if boxes:
        tell(Message("cli.drew-boxes", path=boxes))
    if any(error for *_, error in rows):
        raise typer.Exit(1)


def table(
    images: Annotated[list[str], typer.Argument(metavar="IMAGE", hidden=True)],
    *,
    output: Annotated[
        Path | None, output_option("An .xlsx file, which shows the cells to check; or .csv, .tsv or .parquet.", "OUT")
    ] = None,
    class_list: Annotated[
        Path | None, typer.Option("--list", help="A class list, to put the marks beside its students.", metavar="CLASS")
    ] = None,
    no_ocr: Annotated[bool, typer.Option("--no-ocr", help="Leave words unread, even with the ocr extra.")] = False,
    force: Force = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print a line of JSON for each image.")] = False,
) -> None:
    """Read the ruled table in each IMAGE, and stack them. A doubtful cell has ? after it."""
    from noron.digits.forms.reader import read_form
    from noron.digits.forms.writing import as_text, check_forms_output, tabulate, write_sheets
    from noron.tables import read_table

    files = [file for image in images for file in _files_at(image)]
    if output:
        check_forms_output(output, *files, *filter(None, [class_list]), force=force)
    students = read_table(class_list) if class_list else None
    forms = []
    for file in files:
        try:
            forms.append(form := read_form(file, ocr=False if no_ocr else None))
        except NoronError as error:
            _tell_unreadable(file, error)
            continue
        tell(Message("formfiles.read", file=file, cells=counted(len(form.cells), "cell")))
        for note in form.notes:
            tell(Message("formfiles.about", place=file, note=note))
        for reason in form.skipped:
            tell_error(Message("formfiles.about", place=file, note=reason))
        if as_json:
            print_json({"file": _encodable(file)} | form.to_dict())
    if forms and (output or not as_json):
        sheets, notes = tabulate(forms, students)
        if output:
            notes += write_sheets(sheets, output, force=force)
        else:
            print(harmless("\n\n".join(map(as_text, sheets))), flush=True)
        for note in notes:
            tell(note)
        if output:
            tell(Message("cli.wrote", path=output))
    if len(forms) < len(files) or any(form.skipped for form in forms):
        raise typer.Exit(1)


def _tell_unreadable(file: str, error: NoronError) -> None:
    tell_error(error if isinstance(error, FileError) else Message("cli.unreadable-image", file=file, reason=error))


def _pages(file: str) -> list[_Page]:
    from noron.digits.preprocess.images import open_image, pages_of

    def refuse(error: NoronError) -> "Grey":
        raise error

    if not expanded(file).is_file():  # A pipe can be opened only once.
        return [_Page(file, None, partial(open_image, file))]
    try:
        pages = pages_of(file)
    except NoronError as error:  # It is told in its turn.
        pages = [partial(refuse, error)]
    return [_Page(file, number if pages[1:] else None, opened) for number, opened in enumerate(pages)]


def _files_at(image: str) -> list[str]:
    """Return a file's own name, or a folder's images in the order that a person would number them."""
    from noron.digits.preprocess.images import SUFFIXES

    if not expanded(image).is_dir():
        return [image]
    names = [file.name for file in expanded(image).glob("[!.]*") if file.suffix.lower() in SUFFIXES]
    if not names:
        raise FileError("cli.no-images", folder=image)
    names.sort(key=lambda name: re.sub(r"\d+", lambda number: number[0].zfill(20), name.casefold()))
    return [str(Path(image, name)) for name in names]


def _picture_paths(pages: list[_Page], folder: Path, force: bool) -> dict[str, Path]:
    try:
        folder.mkdir(exist_ok=True)
    except OSError as error:
        raise FileError("cli.cannot-make-folder", folder=str(folder), cause=error.strerror) from error
    paths: dict[str, Path] = {}
    seen: dict[str, int] = {}
    files = {page.name: page.file for page in pages}
    for name, file in files.items():
        stem = Path(file).stem
        count = seen[stem.casefold()] = seen.get(stem.casefold(), 0) + 1
        paths[name] = folder / f"{stem}-boxes{f'-{count}' * (count > 1)}.png"
        check_output(paths[name], *files.values(), force=force)
    return paths


def _show(file: str, reading: "DigitReading", *, named: bool) -> None:
    if not reading.text:
        tell(Message("cli.no-digits", file=file))
    elif named:
        print(harmless(f"{file}: " + reading.text.replace("\n", "\n" + " " * (len(file) + 2))), flush=True)
    else:
        print(harmless(reading.text), flush=True)


def _encodable(name: str) -> str:
    """A file's name may hold bytes that are no text."""
    return name.encode(errors="replace").decode()


def _write(rows: list[Row], output: Path, force: bool) -> None:
    import polars as pl

    from noron.tables import write_table

    columns = {"file": pl.String, "text": pl.String, "confidence": pl.Float64, "error": pl.String}
    cells = [(_encodable(file), text or None, least, why or None) for file, text, least, why in rows]
    for notice in write_table(pl.DataFrame(cells, columns, orient="row"), output, force=force):
        tell(notice)
    tell(Message("cli.wrote", path=output))
