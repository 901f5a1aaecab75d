"""The model file: safetensors arrays and a validated JSON description. It has no pickle, so it can run nothing."""

import hashlib
import os
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

import msgspec
import numpy as np
import safetensors.numpy
from numpy.typing import NDArray

from noron.errors import FileError, NoronError
from noron.files import PathLike, reading, replacing

Description = TypeVar("Description")
Model = TypeVar("Model")
Arrays = Mapping[str, NDArray[Any]]

FORMAT_VERSION = 1
_LENGTH_BYTES = 8  # A safetensors file opens with the length of its JSON header.
_MARK = b'"noron":'


class _Envelope(msgspec.Struct):
    format_version: int
    kind: str = ""
    sha256: str = ""
    description: msgspec.Raw = msgspec.Raw(b"null")


class _Header(msgspec.Struct):
    metadata: dict[str, str] = msgspec.field(name="__metadata__")


def save(path: PathLike, kind: str, description: object, arrays: Arrays) -> None:
    """Write a model of some ``kind``, wholly or not at all."""
    text = msgspec.json.encode(description)
    envelope = msgspec.json.encode(_Envelope(FORMAT_VERSION, kind, _checksum(text, arrays), msgspec.Raw(text)))
    data = safetensors.numpy.save(dict(arrays), {"noron": envelope.decode()})
    with replacing(path) as file:
        file.write(data)


def load(path: PathLike, kind: str, schema: type[Description], build: Callable[[Description, Arrays], Model]) -> Model:
    """Read a model of some ``kind``. ``build`` raises a NoronError if the description and arrays do not agree."""
    name = repr(os.fspath(path))
    if not is_model(path):
        raise FileError(f"{name} is not a noron model. Give a file that 'noron train' saved.")
    with reading(path) as file:
        data = file.read()
    try:
        arrays = safetensors.numpy.load(data)
        header = data[_LENGTH_BYTES : _LENGTH_BYTES + int.from_bytes(data[:_LENGTH_BYTES], "little")]
        envelope = msgspec.json.decode(msgspec.json.decode(header, type=_Header).metadata["noron"], type=_Envelope)
        if envelope.format_version > FORMAT_VERSION:
            raise FileError(
                f"{name} was saved by a newer noron (format {envelope.format_version}). Upgrade to open it."
            )
        if envelope.kind != kind:
            raise FileError(f"{name} holds a model of kind {envelope.kind!r}, and a {kind} model is needed here.")
        if envelope.sha256 != _checksum(bytes(envelope.description), arrays):
            raise NoronError("its checksum does not match")
        return build(msgspec.json.decode(envelope.description, type=schema), arrays)
    except FileError:
        raise
    except (safetensors.SafetensorError, msgspec.MsgspecError, KeyError, NoronError) as error:
        raise FileError(f"The model {name} is cut short or damaged. Copy it again, or train it anew.") from error


def is_model(path: PathLike) -> bool:
    """Tell from its first bytes whether a file is, or was once, a noron model."""
    with reading(path) as file:
        return file.read(64)[_LENGTH_BYTES:].startswith(b'{"__metadata__":{' + _MARK)


def _checksum(description: bytes, arrays: Arrays) -> str:
    digest = hashlib.sha256(description)
    for name in sorted(arrays):
        digest.update(np.ascontiguousarray(arrays[name]).data)
    return digest.hexdigest()
