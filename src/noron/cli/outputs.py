"""Where a command's rows go: the file or database of ``-o``, and the table of ``--into``."""

import re
import unicodedata
from pathlib import Path

from noron.errors import NoronError
from noron.files import PathLike
from noron.urls import address_of, is_url


def check_rows_output(output: str | None, into: str | None, *inputs: PathLike, force: bool) -> None:
    from noron.tables import check_destination

    if output:
        check_destination(output, *inputs, into=into, force=force)
    elif into is not None:
        raise NoronError("--into needs the database as well. Give its URL with -o.")


def output_name(output: str, into: str | None) -> str:
    """Return what to call the output, which is never its URL."""
    return f"table {into!r} in {address_of(output)}" if into else output


def stem_for(name: str) -> str:
    """Make a file's name from that of a table or a mining model, which may hold anything."""
    return "-".join(re.findall(r"[\w-]+", unicodedata.normalize("NFC", name)))[:60].lstrip("-") or "model"


def model_stem(data: str, table: str | None) -> str:
    """Name a model after its table or its file, and never after a URL."""
    if table:
        return stem_for(table)
    return "model" if is_url(data) else Path(data.removesuffix(".gz")).stem or "model"
