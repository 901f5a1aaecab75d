"""A model as it is shown: the names that noron made up for it, such as "Mark, last term", in the current language.

A saved model always has them in English, since exports and finished tables go by them.
"""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import msgspec

from noron.messages import Message
from noron.models.columns.classes import OTHER
from noron.models.columns.targets import Target
from noron.models.loading import description_from
from noron.models.model import TableModel
from noron.models.schema import Description
from noron.tables.spelling import name_key

_RESULTS = "predicted", "probability", "low", "high", "lowest", "highest", "reasons"


def in_current_language(model: TableModel) -> TableModel:
    """Return a model that gives the same answers under other names. It is for showing, and is not to be saved."""
    if not (names := _translations(model.description)):
        return model
    known = description_from(_renamed(_plain(model.description), names))
    if assembly := known.assembly:
        saved_as = {new: old for old, new in names.items()}
        known = msgspec.structs.replace(known, assembly=msgspec.structs.replace(assembly, saved_as=saved_as))
    return replace(model, description=known)


def result_headings(targets: Iterable[Target]) -> list[Message]:
    """Return the heading of each column that predicting can add. Its English is the column's name."""
    headings = [Message("studio.heading.row"), Message("studio.heading.notes")]
    for target in targets:
        headings += [Message(f"studio.heading.{kind}", target=target.name) for kind in _RESULTS]
        for label in target.labels:
            headings.append(Message("studio.heading.class-probability", target=target.name, label=label))
            headings.append(Message("studio.heading.class-rank", target=target.name, label=label))
    return headings


def _translations(known: Description) -> dict[str, str]:
    """A name is left alone if its translation would be another column's, or if the user's cells hold it too."""
    made = list(known.assembly.words) if known.assembly else []
    labels = {name_key(label) for each in known.inputs for label in each.labels}
    for target in known.targets:
        is_pooled = getattr(target, "pooled", False) and target.labels[-1] == OTHER
        labels |= {*map(name_key, target.labels[: -1 if is_pooled else None])}
        made += [Message("columns.other-class")] * is_pooled
    own = [*known.columns, *known.left_out, *(target.name for target in known.targets), *made]
    taken, names = labels | {*map(name_key, own)}, dict[str, str]()
    for words in sorted(made, key=len):  # One that is made from another is longer.
        new = Message.restored(_renamed(_plain(words), names)).worded()
        if name_key(new) not in taken and name_key(words) not in labels:
            taken.add(name_key(new))
            names[str(words)] = new
    return names


def _plain(value: object) -> Any:
    return msgspec.to_builtins(value, enc_hook=Message.saved_form)


def _renamed(data: Any, names: Mapping[str, str]) -> Any:
    """Replace each name where it stands alone, and where a message quotes it."""
    if isinstance(data, dict):
        return {_renamed(key, names): _renamed(each, names) for key, each in data.items()}
    if isinstance(data, list | tuple):
        return [_renamed(each, names) for each in data]
    if not isinstance(data, str):
        return data
    for old in names if "'" in data or '"' in data else []:
        data = data.replace(repr(old), repr(names[old]))
    return names.get(data, data)
