"""Opening a table model's file, and checking that its networks fit its description."""

from collections.abc import Callable
from copy import copy
from functools import reduce
from operator import or_
from types import GenericAlias
from typing import Any

import msgspec
import numpy as np

from noron import storage
from noron.files import PathLike
from noron.messages.migration import decoded
from noron.models.columns import kinds
from noron.models.dataset import pick
from noron.models.model import TableModel
from noron.models.recipes.surrogate import FLAG, Brief, Surrogate
from noron.models.schema import Description, MemberSpec
from noron.models.validation.miss_shape import SHARES
from noron.networks.architecture import Architecture
from noron.networks.network import Network


def load(path: PathLike) -> TableModel:
    """Open a table model, and refuse any other kind."""
    return storage.load(path, "table", *table_kind())


def table_kind() -> tuple[Any, Callable[[Description, storage.Arrays], TableModel]]:
    """Return the schema of a table model's description, and what makes the model from that and its arrays."""
    inputs, targets = reduce(or_, kinds.INPUT_KINDS), reduce(or_, kinds.TARGET_KINDS)  # Their tags tell them apart.
    fields = [("inputs", GenericAlias(list, inputs)), ("targets", GenericAlias(list, targets))]
    schema: Any = msgspec.defstruct("Saved", fields, bases=(Description,))
    return schema, _assemble


def description_from(data: dict[str, Any]) -> Description:
    """Make a description of the plain data that its JSON holds."""
    return Description(*msgspec.structs.astuple(msgspec.convert(data, table_kind()[0], dec_hook=decoded)))


def _assemble(saved: Description, arrays: storage.Arrays) -> TableModel:
    description = Description(*msgspec.structs.astuple(saved))
    alike: dict[Architecture, Network] = {}

    def network(name: str, architecture: Architecture, *, single: bool) -> Network:
        if arrays[name].shape != (architecture.weight_count,) or not np.isfinite(arrays[name]).all():
            raise ValueError("The weights do not fit their network.")
        if architecture in alike:  # A copy shares its layout, which is larger than the weights and slower to make.
            made = copy(alike[architecture])
        else:
            made = alike[architecture] = Network(architecture, np.float32 if single else np.float64)
        made.set_parameters(arrays[name])
        return made

    if not (
        all(_fits(member, description) for member in description.members)
        and all(_surrogate_fits(brief, description) for brief in description.surrogates)
        and _noise_fits(description)
        and _trends_fit(description)
        and all(len(getattr(each, "miss_quantiles", ())) in (0, len(SHARES)) for each in description.targets)
        and all(name in description.columns for target in description.targets for name in target.leans_on)
    ):
        raise ValueError("A network does not fit the columns.")
    networks = [
        network(f"network_{index}", member.architecture, single=bool(member.architecture.embeddings))
        for index, member in enumerate(description.members)
    ]
    surrogates = [
        Surrogate(
            brief,
            network(f"surrogate_{index}", brief.architecture, single=True),
            network(f"variance_{index}", brief.variance, single=True) if brief.variance else None,
        )
        for index, brief in enumerate(description.surrogates)
    ]
    model = TableModel(description, networks, surrogates)
    if len(model.named_networks) != len(arrays) or len(description.supports) != len(description.targets):
        raise ValueError("A part is missing.")
    return model


def _surrogate_fits(brief: Brief, known: Description) -> bool:
    if (brief.sees, brief.answers) not in {(member.sees, member.answers) for member in known.members}:
        return False
    sources, targets = pick(known.inputs, brief.sees), pick(known.targets, brief.answers)
    quantities = sum(target.is_continuous for target in targets)
    knots = [source.rows for source in sources] + [FLAG.rows] * len(brief.flagged)
    return (
        {*brief.averaged, *brief.unseen, *brief.flagged} <= {*range(len(sources))}
        and (len(brief.harms), len(brief.missing)) == (len(sources), len(targets))
        and [lookup.knots for lookup in brief.architecture.embeddings] == knots
        and brief.architecture.heads == tuple(target.head for target in targets)
        and (
            (brief.variance.inputs, brief.variance.sizes[-1]) == (len(sources), quantities)
            if brief.variance
            else not quantities
        )
    )


def _trends_fit(known: Description) -> bool:
    trends = [target.trend for target in known.targets if target.trend]
    return all(trend.column in known.columns and trend.period > 0 and trend.wander >= 0 for trend in trends)


def _noise_fits(known: Description) -> bool:
    sizes = {(source.name, source.cycle, source.view): source.rows for source in known.inputs}
    factors = [factor for target in known.targets for factor in target.noise]
    return all(sizes.get((factor.column, factor.cycle, factor.view)) == len(factor.logs) for factor in factors)


def _fits(member: MemberSpec, known: Description) -> bool:
    if not ({*member.sees} <= {*range(len(known.inputs))} and {*member.answers} <= {*range(len(known.targets))}):
        return False
    sources, targets = pick(known.inputs, member.sees), pick(known.targets, member.answers)
    return known.recipe.accepts(member.architecture, sources, targets)
