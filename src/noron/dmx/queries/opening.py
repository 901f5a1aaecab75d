"""Opening what a query names, so that a failure points at the name."""

from noron.dmx.cases import Cases
from noron.dmx.catalogue import Model, Structure
from noron.dmx.queries.attributes import Attribute, attributes_of
from noron.dmx.syntax import Node
from noron.dmx.workspace import Workspace
from noron.models import TableModel


def open_model(model: Model, name: Node, workspace: Workspace) -> tuple[TableModel, list[Attribute]]:
    with name.blamed():
        trained = workspace.store.trained(model)
    return trained, attributes_of(model, workspace.catalogue.structure_of(model), trained)


def open_cases(structure: Structure, name: Node, workspace: Workspace) -> Cases:
    with name.blamed():
        return workspace.store.cases(structure)
