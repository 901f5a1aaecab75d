"""From a table to a Kohonen map of its rows, and a handful of groups that can be put into words."""

from collections.abc import Iterable
from dataclasses import dataclass
from numbers import Integral
from typing import Any, Unpack

import numpy as np
import polars as pl

from noron.arrays import Floats, Integers
from noron.clustering.points import make_axes, points
from noron.clustering.portraits import Group, percent, portray
from noron.errors import NoronError
from noron.forks import check_not_stranded
from noron.messages import Message, counted, in_each_language, plain, say
from noron.models.columns.inputs import FEWEST_ROWS
from noron.models.columns.kinds import choose_inputs
from noron.models.predicting import EARLIER, out_of_the_way
from noron.models.privacy import discreet_notes
from noron.models.records import NONE, find_roles
from noron.models.summary import bullets, column_lines, wrapped
from noron.networks.grouping import group_units, silhouette
from noron.networks.kohonen import Lattice, Map, Training, train_map
from noron.options import SEED, Progress, column_names
from noron.tables import ReadOptions, Source, Table, read_table

ADDED_COLUMNS = ("noron_group", "noron_map_row", "noron_map_column")
ADDED_HEADINGS = ("clustering.heading.group", "clustering.heading.row", "clustering.heading.column")
MOST_GROUPS = 50
# Kaufman and Rousseeuw's reading of a silhouette: above these, the groups are clear, and weak.
_CLEAR, _WEAK = 0.5, 0.25
# The counts to choose from if the groups are clear, if they are weak, and if there are none to speak of.
_USUAL_COUNTS, _FEW, _HANDFUL = range(2, 9), range(2, 7), range(3, 7)
_LONGEST_SIDE = 20
_MOST_LEARNED = 20_000  # Rows. That is 50 for each unit of the largest map; the rest are only placed on it.
_MOST_COMPARED = 1_500  # Rows, for the silhouette, which looks at every pair.


@dataclass(frozen=True, eq=False)
class Clustering:
    """Made by ``noron.cluster``. Print it for a description of each group.

    Attributes
    ----------
    map
        The trained map. ``map.lattice.centres`` says where to draw each hexagon.
    people
        A number for each row, the same for all the rows that are about one person.
    units
        The unit on which each row of the table falls, or -1 for a row with nothing to place it by.
    unit_groups
        Each unit's group, from 1, in the shape of the map.
    separation
        The mean silhouette: near 1 if the groups stand well apart, and near 0 if they blend.

    Examples
    --------
    >>> found = noron.cluster("students.csv", groups=3)
    >>> sorted(set(found.rows()["noron_group"]))
    [1, 2, 3]
    """

    table: Table
    groups: list[Group]
    people: Integers
    map: Map
    units: Integers
    unit_groups: Integers
    separation: float
    quantization_errors: list[float]
    topographic_errors: list[float]
    used: list[str]
    left_out: dict[str, Message]
    notes: list[Message]

    @property
    def u_matrix(self) -> Floats:
        """How unlike its neighbours each unit is, in the shape of the map."""
        return self.map.u_matrix()

    @property
    def hits(self) -> Integers:
        """How many rows fall on each unit, in the shape of the map."""
        return np.bincount(self.units[self.units >= 0], minlength=self.unit_groups.size).reshape(self.unit_groups.shape)

    @property
    def clarity(self) -> str:
        """What the ``separation`` says of the groups: they stand "apart", "overlap" or "blend"."""
        return "apart" if self.separation > _CLEAR else "overlap" if self.separation > _WEAK else "blend"

    def rows(self, *, as_text: bool = False) -> pl.DataFrame:
        """Return the table's own columns, then each row's group and its row and column on the map, all from 1.

        A text file's columns of plain numbers come back as numbers; with ``as_text``, exactly as they were written.
        """
        check_not_stranded()
        row, column = np.divmod(self.units, self.map.lattice.columns)
        added = pl.DataFrame([self.unit_groups[row, column], row + 1, column + 1], ADDED_COLUMNS, orient="col")
        cells = self.table.cells if as_text else self.table.typed_cells()
        cells = cells.rename(out_of_the_way(cells.columns, ADDED_COLUMNS))
        return cells.hstack(added.select(pl.when(pl.Series(self.units >= 0)).then(pl.all())))

    def to_dict(self) -> dict[str, Any]:
        """Return what printing says, and the map, as plain data."""
        return {
            "rows": self.table.height,
            **plain({"groups": self.groups}),
            "separation": self.separation,
            "map": {
                "rows": self.map.lattice.rows,
                "columns": self.map.lattice.columns,
                "groups": self.unit_groups.tolist(),
                "hits": self.hits.tolist(),
                "u_matrix": self.u_matrix.tolist(),
                "quantization_error": self.quantization_errors[-1],
                "topographic_error": self.topographic_errors[-1],
            },
            "used": self.used,
            **plain({"left_out": self.left_out, "notes": self.notes}),
        }

    def __repr__(self) -> str:
        placed = counted(sum(group.rows for group in self.groups), "row")
        verdict = Message(f"clustering.verdict.{self.clarity}")
        lines = [wrapped(Message("clustering.fall-into", rows=placed, groups=len(self.groups), verdict=verdict))]
        for group in self.groups:
            rows = counted(group.rows, "row")
            heading = say("clustering.group", number=group.number, rows=rows, share=percent(group.share))
            nothing = say("clustering.ordinary" if group.traits else "clustering.too-few-people")
            lines += ["", heading, *bullets(group.highlights or [nothing])]
        return "\n".join([*lines, *column_lines(self.used, self.left_out, self.notes)])


def cluster(
    source: Source,
    *,
    groups: int | None = None,
    ignore: str | Iterable[str] | None = None,
    seed: int = 0,
    progress: Progress | None = None,
    **options: Unpack[ReadOptions],
) -> Clustering:
    """Lay a table's rows out on a map where like rows are neighbours, and divide the map into groups.

    Parameters
    ----------
    source
        A file's path, a database URL, or a Polars or pandas frame. ``options`` are those of ``read_table``.
    groups
        How many. By default, the count that parts the rows best: up to 8 if they part clearly, and otherwise up to 6.
    ignore
        Columns not to go by. Ids, names and constant columns are left out without being asked.
    seed
        The same table and seed give the same groups.
    progress
        Is called often with the share of the training done. It may raise to stop it.

    Returns
    -------
    Clustering
        Print it for a description of each group.

    Examples
    --------
    >>> len(noron.cluster("students.csv", groups=3).groups)
    3
    """
    SEED.check(seed=seed)
    if groups is not None and not (isinstance(groups, Integral) and 2 <= groups <= MOST_GROUPS):
        raise NoronError("clustering.group-count", most=MOST_GROUPS, groups=groups)
    table = read_table(source, **options)
    table.warn_of_skips()
    _check_enough(table.height)
    skipped = {name: Message("clustering.earlier-groups") for name in table.names if _is_ours(name)}
    skipped |= dict.fromkeys(map(table.find, column_names(ignore)), Message("columns.ignored"))
    skipped |= {name: Message("kinds.text") for name in table.told_kinds if table.column(name).kind == "text"}
    roles = find_roles(table, [], time=NONE)
    people = roles.people(table)
    skipped = dict.fromkeys(roles.left_out(table, []), Message("clustering.says-who")) | skipped
    candidates = [name for name in table.names if name not in skipped]
    inputs, left_out, unreadable = choose_inputs(table, candidates, pl.repeat(True, table.height, eager=True), people)
    used = [each.name for each in inputs]
    axes = make_axes(inputs, [table.column(name) for name in used])
    placed = np.flatnonzero(sum(each.known for each in axes))
    _check_enough(len(placed))

    random = np.random.default_rng(int(seed))
    X = points(axes, random.permutation(placed)[:_MOST_LEARNED])
    start = Map.from_samples(Lattice.suiting(len(X), hexagonal=True, longest_side=_LONGEST_SIDE), X, random)
    training = train_map(start, X, rng=random, progress=progress or (lambda share: None))
    unit_groups, separation = _divide(training, X, groups)

    units = np.full(table.height, -1)
    for rows in np.split(placed, range(_MOST_LEARNED, len(placed), _MOST_LEARNED)):
        units[rows] = training.map.match(points(axes, rows)).winners
    members = [placed[unit_groups[units[placed]] == group] for group in range(unit_groups.max() + 1)]
    by_size = np.argsort([-len(rows) for rows in members], kind="stable")
    notes = [*discreet_notes(table.notes, table, people), *unreadable]
    if unplaced := table.height - len(placed):
        notes.append(Message("clustering.unplaced", rows=counted(unplaced, "row")))
    return Clustering(
        table=table,
        groups=portray(axes, [members[group] for group in by_size], people),
        people=people,
        map=training.map,
        units=units,
        unit_groups=(by_size.argsort()[unit_groups] + 1).reshape(start.lattice.rows, start.lattice.columns),
        separation=separation,
        quantization_errors=training.quantization_errors,
        topographic_errors=training.topographic_errors,
        used=used,
        left_out=left_out | skipped,
        notes=notes,
    )


def _divide(training: Training, X: Floats, count: int | None) -> tuple[Integers, float]:
    """Return each unit's group and the silhouette, for that count or else the best. ``X`` is in random order."""
    occupied = np.count_nonzero(training.matches.hits)
    if occupied == 1:
        raise NoronError("clustering.only-blanks")
    if count and count > occupied:
        raise NoronError("clustering.too-few-kinds", occupied=occupied, count=count)
    groupings = group_units(training, X, [count] if count else [each for each in _USUAL_COUNTS if each <= occupied])
    compared = X[:_MOST_COMPARED].astype(np.float64)
    products = compared @ compared.T
    distances = np.sqrt(np.maximum(products.diagonal() + products.diagonal()[:, None] - 2 * products, 0))
    winners = training.matches.winners[:_MOST_COMPARED]
    scores = {each: silhouette(distances, groups[winners]) for each, groups in groupings.items()}
    top = max(scores.values())
    fitting = _USUAL_COUNTS if top > _CLEAR else _FEW if top > _WEAK else _HANDFUL
    best = max(scores, key=lambda each: (each in fitting, scores[each]))
    return groupings[best], scores[best]


def _is_ours(name: str) -> bool:
    return any(name.replace(EARLIER, "") in in_each_language(code) for code in ADDED_HEADINGS)


def _check_enough(rows: int) -> None:
    if rows < FEWEST_ROWS:
        raise NoronError("clustering.too-few-rows", rows=counted(rows, "row"), least=FEWEST_ROWS)
