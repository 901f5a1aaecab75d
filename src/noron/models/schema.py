"""Everything a table model knows apart from its weights. This is the JSON in its file."""

import math
from dataclasses import replace

import msgspec

from noron.messages import Message
from noron.models.columns.inputs import Input, main_inputs, places_by_column
from noron.models.columns.marginals import Marginal, Support
from noron.models.columns.targets import Target
from noron.models.explain.population import Population
from noron.models.privacy import SMALLEST_GROUP, without_sources
from noron.models.recipes.base import Curve, OutputMap, Recipe
from noron.models.recipes.ensemble import EmbeddingEnsemble
from noron.models.recipes.microsoft import Microsoft, Parameters
from noron.models.recipes.mlp import MLP
from noron.models.recipes.surrogate import Brief
from noron.models.records.assembly import Assembly
from noron.models.records.history import History
from noron.models.validation.aggregates import Aggregates
from noron.models.validation.fingerprint import Fingerprint
from noron.models.validation.metrics import Scores
from noron.models.validation.row_notes import Check, checks_for
from noron.models.validation.steps import StepScore
from noron.models.weighting import Weighting
from noron.networks.architecture import Architecture


class MemberSpec(msgspec.Struct, frozen=True):
    """One network, which ``sees`` the inputs at some places and ``answers`` for the targets at others.

    The weights of a target's members add up to 1. If it has none, its answer is its classes' shares or its mean.
    """

    architecture: Architecture
    blend_weight: float = msgspec.field(name="say")
    sees: tuple[int, ...]
    answers: tuple[int, ...]


class Description(msgspec.Struct, frozen=True):
    """``left_out`` gives the reason for each unused column, and ``notes`` what was skipped or taken as blank."""

    rows: int
    seed: int
    targets: list[Target]
    inputs: list[Input]
    left_out: dict[str, Message]
    notes: list[Message]
    scores: list[Scores]
    aggregates: list[Aggregates]
    fingerprint: Fingerprint
    split: Message  # How rows were held out, in words that follow the number of them.
    cautions: list[Message]
    population: Population
    method: Message
    curves: list[Curve]
    members: list[MemberSpec] = msgspec.field(name="seats")
    output_map: OutputMap | None = None  # Only a plain network has one.
    microsoft: Parameters | None = None  # Only Microsoft's network has these, and with them its own encoding.
    marginals: dict[str, Marginal] = {}  # Of declared columns.
    supports: list[Support] = []  # For each target.
    time: str | None = None  # The column that says when each row is from.
    who: str | None = None  # The column that says who each row is about, or may. It can still be an input.
    headings: dict[str, tuple[str, ...]] = {}  # Of the columns that stood under merged cells.
    surrogates: list[Brief] = []  # They answer for rows with gaps.
    assembly: Assembly | None = None  # How the table was made, if from related tables or a history.
    steps: list[StepScore] = []  # Of a history.
    weighting: Weighting | None = None  # How much each row counted, and so counts in any later score.

    @property
    def recipe(self) -> Recipe:
        """The recipe whose ``saved_form`` is among these fields."""
        if self.microsoft:
            return Microsoft(self.microsoft)
        return MLP(output_map=self.output_map) if self.output_map else EmbeddingEnsemble()

    @property
    def history(self) -> History | None:
        return self.assembly.history if self.assembly else None

    @property
    def columns(self) -> list[str]:
        """The names of the columns that the model learned from."""
        return list(places_by_column(self.inputs))

    @property
    def counts_people(self) -> bool:
        """Whether it was kept free of what could point to a person. A file of format 1 was not."""
        return all(habit.small is not None for habit in self.population.habits)

    def to_share(self) -> "Description":
        """Return what a file or a report may hold. Only whoever trains is told the names of the sheets."""
        return msgspec.structs.replace(self, notes=without_sources(self.notes), cautions=without_sources(self.cautions))

    def small_groups(self) -> dict[str, set[int]]:
        """For each column, return the rows of its embedding table that too few people had.

        They could point to a person, and what was learned of them is mostly chance.
        """
        found = {}
        for source, habit in zip(main_inputs(self.inputs), self.population.habits, strict=True):
            shares = source.shares if habit.small is None and not source.is_continuous else []
            by_rows = (place for place, share in enumerate(shares) if round(share * self.rows) < SMALLEST_GROUP)
            found[source.name] = set(habit.small or by_rows)
        return found

    def checks(self) -> list[Check]:
        """Return what earns a row a note, for each column. One that is also a target need not be filled in."""
        checks = checks_for(self.inputs, self.rows, [target.name for target in self.targets])
        growing = self.assembly.growing if self.assembly else []
        return [replace(each, usual=(-math.inf, math.inf)) if each.source.name in growing else each for each in checks]
