"""Opening a table model's file, and checking that its networks fit its description."""

from copy import copy

import numpy as np

from noron import storage
from noron.errors import NoronError
from noron.files import PathLike
from noron.models.committee import Committee
from noron.models.description import Description, Seat
from noron.models.microsoft import heads_of
from noron.models.model import TableModel
from noron.models.neurons import neurons_of
from noron.models.teams import pick
from noron.networks.architecture import Architecture
from noron.networks.network import Network


def load(path: PathLike) -> TableModel:
    """Open a model that ``TableModel.save`` or ``noron train`` wrote."""
    return storage.load(path, "table", Description, _assemble)


def _assemble(description: Description, arrays: storage.Arrays) -> TableModel:
    networks, plain, alike = [], description.output_map, dict[Architecture, Network]()
    if plain and not len(plain.factors) == len(plain.offsets) == sum(each.head.units for each in description.targets):
        raise NoronError("The outputs do not fit the targets.")
    for index, seat in enumerate(description.seats):
        architecture, parameters = seat.architecture, arrays[f"network_{index}"]
        if not _fits(seat, description):
            raise NoronError("A network does not fit the columns.")
        if parameters.shape != (architecture.weight_count,) or not np.isfinite(parameters).all():
            raise NoronError("The weights do not fit their network.")
        if architecture in alike:  # A copy shares its layout, which is larger than the weights and slower to make.
            network = copy(alike[architecture])
        else:
            network = alike[architecture] = Network(architecture, np.float32 if architecture.lookups else np.float64)
        network.set_parameters(parameters)
        networks.append(network)
    if len(networks) != len(arrays) or len(description.supports) != len(description.targets):
        raise NoronError("A part is missing.")
    return TableModel(description, Committee(networks, [seat.say for seat in description.seats]))


def _fits(seat: Seat, known: Description) -> bool:
    if not ({*seat.sees} <= {*range(len(known.inputs))} and {*seat.answers} <= {*range(len(known.targets))}):
        return False
    sources, targets, architecture = pick(known.inputs, seat.sees), pick(known.targets, seat.answers), seat.architecture
    if known.microsoft:
        heads = tuple(head for target in targets for head in heads_of(target))
        return (architecture.inputs, architecture.heads) == (len(neurons_of(sources)), heads)
    knots = [] if known.output_map else [source.rows for source in sources]
    has_units = [head.units for head in architecture.heads] == [target.head.units for target in targets]
    return has_units and [lookup.knots for lookup in architecture.lookups] == knots
