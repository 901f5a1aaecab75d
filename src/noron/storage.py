"""The model file: safetensors arrays and a validated JSON description. It has no pickle, so it can run nothing."""

import hashlib
import os
from collections.abc import Callable, Mapping
from typing import Annotated, Any, TypeVar

import msgspec
import numpy as np
import safetensors.numpy
from numpy.typing import NDArray

from noron.errors import FileError, NoronError
from noron.files import PathLike, reading, replacing
from noron.messages import Message
from noron.messages.migration import decoded

Description = TypeVar("Description")
Model = TypeVar("Model")
Arrays = Mapping[str, NDArray[Any]]
Kinds = Mapping[str, tuple[type[Any], Callable[[Any, Arrays], Model]]]

FORMAT_VERSION = 2
ESTIMATOR = "estimator"
_LENGTH_BYTES = 8  # A safetensors file opens with the length of its JSON header.
_MARK = b'{"__metadata__":{"noron":'
_HEAD_BYTES = _LENGTH_BYTES + len(_MARK)


class _Envelope(msgspec.Struct):
    format_version: Annotated[int, msgspec.Meta(ge=1)]
    kind: str = ""
    sha256: str = ""
    description: msgspec.Raw = msgspec.Raw(b"null")


class _Header(msgspec.Struct):
    metadata: dict[str, str] = msgspec.field(name="__metadata__")


def save(path: PathLike, kind: str, description: object, arrays: Arrays) -> None:
    """Write a model of some ``kind``, wholly or not at all."""
    text = encoded(description)
    envelope = msgspec.json.encode(_Envelope(FORMAT_VERSION, kind, _checksum(kind, text, arrays), msgspec.Raw(text)))
    try:
        data = safetensors.numpy.save(dict(arrays), {"noron": envelope.decode()})
    except safetensors.SafetensorError as error:
        raise FileError("files.model-too-large") from error
    with replacing(path) as file:
        file.write(data)


def load(path: PathLike, kind: str, schema: type[Description], build: Callable[[Description, Arrays], Model]) -> Model:
    """Read a model of some ``kind``. ``build`` raises a NoronError if the description and arrays do not agree."""
    return load_any(path, {kind: (schema, build)})


def load_any(path: PathLike, kinds: Kinds[Model]) -> Model:
    """Read a model of one of several ``kinds``, each with its schema and builder. Messages name the first."""
    name = repr(os.fspath(path))
    with reading(path) as file:
        if not _is_marked(data := file.read(_HEAD_BYTES)):
            raise FileError("files.not-a-model", name=name)
        data += file.read()
    try:
        arrays = safetensors.numpy.load(data)
        header = data[_LENGTH_BYTES : _LENGTH_BYTES + int.from_bytes(data[:_LENGTH_BYTES], "little")]
        envelope = msgspec.json.decode(msgspec.json.decode(header, type=_Header).metadata["noron"], type=_Envelope)
        if envelope.format_version > FORMAT_VERSION:
            raise FileError("files.newer-model", name=name, version=envelope.format_version)
        if envelope.sha256 != _checksum(envelope.kind, bytes(envelope.description), arrays):
            raise NoronError("files.wrong-checksum")
        if envelope.kind not in kinds:
            if envelope.kind == ESTIMATOR:
                raise FileError("saving.an-estimator", name=name)
            kind = next(iter(kinds))
            raise FileError("files.other-model", name=name, kind=envelope.kind, wanted=kind)
        schema, build = kinds[envelope.kind]
        return build(decoded_as(schema, envelope.description), arrays)
    except FileError:
        raise
    except (safetensors.SafetensorError, msgspec.MsgspecError, KeyError, ValueError) as error:
        raise FileError("files.damaged-model", name=name) from error


def encoded(description: object) -> bytes:
    return msgspec.json.encode(description, enc_hook=Message.saved_form)


def decoded_as(schema: type[Description], text: str | msgspec.Raw) -> Description:
    return msgspec.json.decode(text, type=schema, dec_hook=decoded)


def is_replaceable(path: PathLike) -> bool:
    """Say whether a new model may take a file's place unasked: it is empty, or is or was once a noron model."""
    with reading(path) as file:
        return not (head := file.read(_HEAD_BYTES)) or _is_marked(head)


def _is_marked(head: bytes) -> bool:
    return head[_LENGTH_BYTES:] == _MARK


def _checksum(kind: str, description: bytes, arrays: Arrays) -> str:
    digest = hashlib.sha256(kind.encode() + description)
    for name, array in sorted(arrays.items()):
        digest.update(f"{name} {array.dtype} {array.shape}".encode())
        digest.update(np.ascontiguousarray(array).data)
    return digest.hexdigest()
