"""A table model's networks at work, on cells that have been read. ``TableModel`` adds all that users ask."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from noron.arrays import Floats
from noron.models.columns import inputs
from noron.models.columns.targets import Prediction, Target, by_target
from noron.models.dataset import TargetGroup, pick
from noron.models.recipes.base import Ensemble, Recipe
from noron.models.recipes.surrogate import Surrogate
from noron.models.schema import Description
from noron.models.validation.calibration import COVERAGE
from noron.models.validation.row_notes import Check
from noron.networks.network import Network
from noron.tables import Source, Table, read_table


def with_missing(target: Target, prediction: Prediction) -> Floats:
    """Return a column for each state, or one for the value; and last the chance of Missing."""
    answers, missing = prediction.answers, prediction.missing
    if target.is_existence:  # Missing is already the last of its classes.
        return answers
    return np.column_stack([answers if target.is_continuous else answers * (1 - missing[:, None]), missing])


@dataclass(frozen=True, eq=False)
class Predictor:
    description: Description
    networks: list[Network]  # One for each of the description's members.
    surrogates: Sequence[Surrogate] = ()

    def answer(self, cells: inputs.Cells) -> list[Floats]:
        """Return each target's probabilities or values for cells that have already been read."""
        return [each.answers for each in self.predict_cells(cells)]

    def raw_outputs(self, source: Source) -> list[Floats]:
        """Return each target's answers with the chance of Missing, as SQL Server reports them."""
        found = zip(self.description.targets, self.predict_partial(read_table(source)), strict=True)
        return [with_missing(target, each) for target, each in found]

    def predict_partial(self, table: Table) -> list[Prediction]:
        """Return each target's prediction from whichever inputs the table has."""
        known = self.description
        return self.predict_cells(
            inputs.read(known.inputs, table), {name for name in known.columns if name not in table}
        )

    def predict_cells(
        self, cells: inputs.Cells, left_out: Collection[str] = (), *, may_have_gaps: bool = True
    ) -> list[Prediction]:
        """Return each target's prediction. Every answer that the model gives comes from here.

        The columns that are ``left_out`` were not given at all, as opposed to blank. A caller who knows that
        no row has a gap can save the search for one.
        """
        known, rows = self.description, len(cells[0])
        found: dict[int, tuple[Floats, Floats]] = {}
        for group, ensemble in self.ensembles.items():
            sources, targets = self._lineups[group.sees], pick(known.targets, group.answers)
            outputs, missing = self._recipe.predict(ensemble, sources, targets, pick(cells, group.sees))
            for at, own in enumerate(by_target(targets, outputs)):
                found[group.answers[at]] = own, missing[:, at]
        predictions = []
        for place, (target, support) in enumerate(zip(known.targets, known.supports, strict=True)):
            outputs, missing = found.get(place) or (target.prior_outputs(rows), np.full(rows, support.missing_share))
            decoded = target.placed(target.decode(outputs), known.inputs, cells)
            predictions.append(Prediction(decoded, missing, np.zeros(rows)))
        for surrogate in self.surrogates if may_have_gaps else ():
            sees, answers = surrogate.brief.sees, surrogate.brief.answers
            sources, seen = self._lineups[sees], pick(cells, sees)
            if (gaps := surrogate.gaps(sources, seen, left_out)) is not None:
                amended = surrogate.amended(
                    sources, pick(known.targets, answers), seen, gaps, pick(predictions, answers)
                )
                for place, prediction in zip(answers, amended, strict=True):
                    predictions[place] = prediction
        for place, target in enumerate(known.targets):
            if trend := target.trend:
                plain = predictions[place]
                carried = trend.carried(plain.answers, cells[inputs.main_place(known.inputs, trend.column)])
                predictions[place] = Prediction(target.floored(carried), plain.missing, plain.variance)
        return predictions

    def prediction_columns(
        self, predictions: list[Prediction], cells: inputs.Cells, *, as_text: bool, level: float = COVERAGE
    ) -> dict[str, pl.Series]:
        columns: dict[str, pl.Series] = {}
        for target, prediction in zip(self.description.targets, predictions, strict=True):
            intervals = target.intervals_at(level, prediction, self.description.inputs, cells)
            own = target.columns(prediction.answers, intervals, as_text=as_text)
            columns |= {f"{target.name}_{ending}": values for ending, values in own.items()}
        return columns

    @cached_property
    def _recipe(self) -> Recipe:
        return self.description.recipe

    @cached_property
    def _lineups(self) -> dict[tuple[int, ...], inputs.Lineup]:
        """The inputs that each ensemble and surrogate sees."""
        seen = {group.sees for group in self.ensembles} | {each.brief.sees for each in self.surrogates}
        return {sees: inputs.Lineup(pick(self.description.inputs, sees)) for sees in seen}

    @cached_property
    def checks(self) -> list[Check]:
        return self.description.checks()

    @property
    def named_networks(self) -> dict[str, Network]:
        """The members' and the surrogates', by their names in the file."""
        named = {f"network_{index}": network for index, network in enumerate(self.networks)}
        named |= {f"surrogate_{index}": each.network for index, each in enumerate(self.surrogates)}
        return named | {f"variance_{at}": each.variance for at, each in enumerate(self.surrogates) if each.variance}

    @cached_property
    def ensembles(self) -> dict[TargetGroup, Ensemble]:
        ensembles: dict[TargetGroup, Ensemble] = {}
        for member, network in zip(self.description.members, self.networks, strict=True):
            ensemble = ensembles.setdefault(TargetGroup(member.sees, member.answers), Ensemble([], []))
            ensemble.networks.append(network)
            ensemble.blend_weights.append(member.blend_weight)
        return ensembles
