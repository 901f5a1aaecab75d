"""Opening what a query names, so that a failure points at the name."""

from collections.abc import Iterator
from contextlib import contextmanager

from noron.dmx.catalogue import Model, Structure
from noron.dmx.context import Cases, Context
from noron.dmx.queries.attributes import Attribute, attributes_of
from noron.dmx.syntax import Node
from noron.errors import DmxError, NoronError
from noron.models import TableModel


@contextmanager
def pointing_at(node: Node, preface: str = "") -> Iterator[None]:
    try:
        yield
    except DmxError:
        raise
    except NoronError as error:
        raise node.error(f"{preface}{error}") from error


def open_model(model: Model, name: Node, context: Context) -> tuple[TableModel, list[Attribute]]:
    with pointing_at(name):
        trained = context.trained(model)
    return trained, attributes_of(model, context.catalogue.structure_of(model), trained)


def open_cases(structure: Structure, name: Node, context: Context) -> Cases:
    with pointing_at(name):
        return context.cases(structure)
