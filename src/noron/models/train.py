"""From a table to a model.

``train`` chooses a recipe and infers what to learn. ``train_and_validate`` reads that as arrays, cross-validates the
recipe on them, and describes what was found.
"""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any, Literal, Unpack

import msgspec
import numpy as np

from noron.errors import NoronError
from noron.files import PathLike
from noron.messages import Message, joined, listed
from noron.models.columns.inputs import Input
from noron.models.columns.marginals import Support
from noron.models.columns.targets import Target, Task
from noron.models.compacting import compacted
from noron.models.dataset import Dataset, TrainingSpec, read_dataset
from noron.models.explain.population import Population
from noron.models.held_out_rows import write_held_out
from noron.models.inferred import infer_spec, with_weights
from noron.models.model import TableModel
from noron.models.ordering import stored_orders, task_for, with_orders
from noron.models.privacy import discreet_notes
from noron.models.recipes.base import Curve, Fit, Recipe, Watch
from noron.models.recipes.compact import Compact
from noron.models.recipes.distillation import with_surrogates
from noron.models.recipes.ensemble import EmbeddingEnsemble
from noron.models.recipes.microsoft import Microsoft
from noron.models.recipes.mlp import MLP, NetworkOptions
from noron.models.records import Roles
from noron.models.records.history import History
from noron.models.records.planning import Records, TrainingRequest, find_records
from noron.models.records.sources import open_records
from noron.models.schema import Description, MemberSpec
from noron.models.series.training import anchored, validate_series
from noron.models.texts import with_texts
from noron.models.validation.cautions import cautions
from noron.models.validation.cross_validation import CrossValidation, cross_validate
from noron.models.validation.fingerprint import Fingerprint
from noron.models.validation.metrics import row_index
from noron.models.validation.scoring import HeldOut
from noron.models.validation.steps import score_steps, step_cautions
from noron.models.weighting import ClassWeight
from noron.options import SEED, Progress, column_names, stage
from noron.tables import ReadOptions, Source, check_destination

_MOST_GROUPS_TOLD = 4


class TrainOptions(ReadOptions, NetworkOptions, total=False):
    pass


def train(
    source: Source,
    target: str | Iterable[str],
    *,
    task: Task | None = None,
    ignore: str | Iterable[str] | None = None,
    group: str | None = None,
    time: str | None = None,
    order: Iterable[object] | None = None,
    weights: str | None = None,
    class_weight: ClassWeight | None = None,
    related: Source | None = None,
    on: str | Iterable[str] | None = None,
    ahead: int | None = None,
    known: str | Iterable[str] | None = None,
    recipe: Literal["noron", "microsoft"] = "noron",
    parameters: Mapping[str, float | str] | None = None,
    compact: bool = False,
    seed: int = 0,
    held_out: PathLike | None = None,
    force: bool = False,
    progress: Progress | None = None,
    watch: Watch | None = None,
    **options: Unpack[TrainOptions],
) -> TableModel:
    """Learn to predict the ``target`` column from the others, and score the result on rows held out for that.

    Parameters
    ----------
    source
        A file's path, a database URL, or a Polars or pandas frame.
    target
        The name of the column to predict, or a list of them.
    task
        Numbers of more than two values are a quantity, and anything else is classes, unless this says otherwise.
    ignore
        Columns not to learn from. Ids, names and constant columns are left out without being asked.
    group
        The column that says who each row is about, such as the student's id. Rows that share its value are held out
        together. It is found unless given; "none" says that there is no such column.
    time
        A column of dates or terms. The score is then for the latest rows, from a model of the earlier ones. Unless
        given, it is found, and used so if later rows prove harder to predict; "none" says that there is no such column.
    order
        The target's classes from lowest to highest, or the reverse. An ordered Categorical or an Enum brings its own.
    weights
        A column that says how much each row counts, in training and in the scores. It is not needed to predict.
    class_weight
        "balanced" makes every class count alike, and a dict such as ``{"Fail": 3}`` multiplies some classes' weights.
    related, on
        Other tables to bring in, and their key, which is found unless given. One row a key is joined, and many are
        summed up. Give a sheet or a database's table as ``"file#name"``, and a key of two names as ``"ours=theirs"``.
    ahead, known
        Predict each of a group's next ``ahead`` periods from its history, and from the columns ``known`` beforehand.
    recipe, parameters
        Our committee, or SQL Server's one small network with its parameters, such as ``{"HIDDEN_NODE_RATIO": 2}``.
    compact
        Look for the smallest network, on the fewest columns, whose held-out loss is within 2% of the default's.
    seed
        The same table and seed give the same model.
    held_out, force
        A file to write each row to, with its prediction by networks that never saw it; and whether to replace one.
    progress
        Is called often, from any thread, with the share of the work done. It may raise to stop the training.
    watch
        Is called, from any thread, with one network's learning curve so far, each time that it has grown.
    options
        Those of ``read_table``; and ``hidden``, ``activation``, ``output_activation``, ``loss``, ``solver``, ``rate``,
        ``momentum``, ``batch``, ``epochs`` and ``goal``, any of which asks for one plain network.

    Returns
    -------
    TableModel
        Print it for its scores, and call its ``predict`` on new rows.

    Examples
    --------
    >>> model = noron.train("students.csv", "Result", ignore="Family income")
    >>> model.scores[0].rows
    120
    """
    SEED.check(seed=seed)
    if not (wanted := column_names(target)):
        raise NoronError("models.no-target")
    reading: dict[str, Any] = dict(options)
    by_hand = {name: value for name in NetworkOptions.__annotations__ if (value := reading.pop(name, None)) is not None}
    chosen = choose_recipe(recipe, parameters, by_hand)
    if compact and chosen != EmbeddingEnsemble():
        raise NoronError("compact.only-default")
    chosen = Compact() if compact else chosen
    names = {"ignore": ignore, "on": on, "known": known, "weights": weights}
    lists = {option: column_names(each) for option, each in names.items()}
    is_default = chosen == EmbeddingEnsemble()
    asked = TrainingRequest(wanted, task_for(order, task), group, time, ahead, **lists, is_default_recipe=is_default)
    with open_records(source, related, expected=wanted, **reading) as (main, others):
        for table in (sources := [main, *(each.table for each in others)]):
            table.warn_of_skips()
        records = find_records(main, others, asked)
        spec = infer_spec(
            records.table,
            wanted,
            chosen,
            task=records.task,
            ignore=records.ignore + asked.weights,
            roles=records.roles,
            seed=int(seed),
        )
        spec = with_orders(spec, stored_orders(main, source), order)
        spec = with_weights(spec, weights, class_weight, records.weightless)
        if held_out is not None:
            check_destination(held_out, *(path for each in sources for path in each.paths), force=force)
        stages = 1 + (held_out is not None)
        if records.assembly and (history := records.assembly.history) and history.series:
            spec = anchored(spec, history)
            model, result = _train_series(spec, history, stage(progress, 0, stages))
        else:
            model, result = train_and_validate(spec, chosen, progress=stage(progress, 0, stages), watch=watch)
        if held_out is not None:
            write_held_out(model, spec, result, held_out, force=force, progress=stage(progress, 1, stages))
        return replace(model, description=with_records(model.description, records, result))


def with_records(known: Description, records: Records, result: CrossValidation) -> Description:
    """Add how the table was made and, for a history, the scores of each step."""
    known = msgspec.structs.replace(
        known, notes=known.notes + records.notes, cautions=known.cautions + records.cautions
    )
    if not (assembly := records.assembly):
        return known
    steps, warnings = [], [*known.cautions]
    if assembly.history:
        for each in result.held_out.values():
            steps += (own := score_steps(assembly.history, records.table, each))
            warnings += step_cautions(each.target, own)
    used, left_out = (
        [*known.columns, *(target.name for target in known.targets)],
        assembly.reasons(known.left_out) | records.reasons,
    )
    return msgspec.structs.replace(
        known, assembly=assembly.only(used), left_out=left_out, steps=steps, cautions=warnings
    )


def choose_recipe(name: str, parameters: Mapping[str, object] | None, by_hand: dict[str, Any]) -> Recipe:
    """Any option set ``by_hand`` asks for one plain network."""
    if name not in ("noron", "microsoft"):
        raise NoronError("models.no-such-recipe", name=name)
    if name == "noron":
        if parameters:
            raise NoronError("models.parameters-need-microsoft")
        return MLP(by_hand) if by_hand else EmbeddingEnsemble()
    if by_hand:
        raise NoronError("models.option-not-microsoft", option=next(iter(by_hand)))
    if not isinstance(parameters, Mapping | None):
        raise NoronError("models.parameters-not-a-dict", parameters=parameters)
    return Microsoft.of(parameters or {})


def train_model(
    spec: TrainingSpec, recipe: Recipe, *, progress: Progress | None, watch: Watch | None = None, scored: bool = True
) -> TableModel:
    return train_and_validate(spec, recipe, progress=progress, watch=watch, scored=scored)[0]


def train_and_validate(
    spec: TrainingSpec, recipe: Recipe, *, progress: Progress | None, watch: Watch | None = None, scored: bool = True
) -> tuple[TableModel, CrossValidation]:
    """The held-out rows' answers come beside it, since a model keeps no row."""
    spec = recipe.prepare(with_texts(spec, progress))
    data, distinct = read_dataset(spec)
    if isinstance(recipe, Compact) and spec.inputs:
        default = cross_validate(EmbeddingEnsemble(), spec, data, stage(progress, 0, 2), None, scored=True)
        result = cross_validate(recipe, spec, data, stage(progress, 1, 2), watch, scored=True)
        spec, data, distinct, result = compacted(spec, result, default)
        return _model_of(spec, data, distinct, result), result
    result = cross_validate(recipe, spec, data, progress, watch, scored=scored)
    return with_surrogates(_model_of(spec, data, distinct, result), result.fits, progress), result


def _train_series(
    spec: TrainingSpec, history: History, progress: Progress | None
) -> tuple[TableModel, CrossValidation]:
    """A long history needs no surrogate, since its forecast is made from whichever periods it has."""
    data, distinct = read_dataset(spec)
    result = validate_series(history, spec, data, progress)
    return _model_of(spec, data, distinct, result), result


def _model_of(spec: TrainingSpec, data: Dataset, distinct: int, result: CrossValidation) -> TableModel:
    networks = [network for fit in result.fits.values() for network in fit.ensemble.networks]
    return TableModel(_describe(spec, data, distinct, result), networks)


def _describe(spec: TrainingSpec, data: Dataset, distinct: int, result: CrossValidation) -> Description:
    table, roles, fits = spec.table, spec.roles, list(result.fits.values())
    held_out = [result.held_out[target.name] for target in spec.targets if result.held_out]
    supports = {name: support for fit in fits for name, support in _supports(fit, result.held_out)}
    answered = row_index(~np.isnan(data.truth).all(axis=1))
    method, curves = _account(fits)
    used: list[Input | Target] = [*spec.inputs, *spec.targets]
    who, shown = roles.who, roles.people(table, or_perhaps=True)[spec.rows.to_numpy()]
    detailed = data.unthinned()
    doubted = who.name if who and not who.is_sure else None
    return Description(
        rows=len(data.truth),
        seed=spec.seed,
        targets=[each.target for each in held_out] or spec.targets,
        inputs=spec.inputs,
        left_out=spec.left_out,
        headings={each.name: table.headings[each.name] for each in used if each.name in table.headings},
        notes=[*roles.notes(), *result.notes, *discreet_notes(table.notes, table, roles.people(table)), *spec.notes],
        scores=[each.scores for each in held_out],
        aggregates=[each.target.aggregate(each.truth, each.answers, each.groups) for each in held_out],
        fingerprint=Fingerprint.of(spec.inputs, data.positions[answered], data.truth[answered], distinct=distinct),
        population=Population.of(detailed.inputs, detailed.positions, data.truth, shown, doubted),
        split=result.words,
        time=data.time,
        who=who.name if who else None,
        cautions=[*result.cautions, *dict.fromkeys(caution for fit in fits for caution in _cautions(fit.data, roles))],
        method=method,
        curves=curves,
        members=[
            MemberSpec(network.architecture, weight, group.sees, group.answers)
            for group, fit in result.fits.items()
            for network, weight in zip(fit.ensemble.networks, fit.ensemble.blend_weights, strict=True)
        ],
        marginals=spec.marginals,
        weighting=spec.weighting,
        supports=[supports[target.name] for target in spec.targets],
        **fits[0].recipe.saved_form(),
    )


def _supports(fit: Fit, held_out: dict[str, HeldOut]) -> Iterator[tuple[str, Support]]:
    """A quantity's residual is its held-out miss, or with none, its own spread."""
    for place, (target, truth) in enumerate(zip(fit.data.targets, fit.data.truth.T, strict=True)):
        spread, scored = target.spread, held_out.get(target.name)
        if fit.supports:
            yield target.name, fit.supports[place]
        elif fit.data.inputs:
            yield target.name, Support(len(truth), scored.residual if scored else spread)
        else:
            missing = (~target.is_known(truth)).mean()
            yield target.name, Support(len(truth), spread, float(missing))


def _cautions(data: Dataset, roles: Roles) -> list[Message]:
    return [
        caution
        for target, values in zip(data.targets, data.truth.T, strict=True)
        for caution in cautions(
            target, values, data.inputs, data.positions, data.groups, [*filter(None, [data.time]), *roles.past]
        )
    ]


def _account(fits: list[Fit]) -> tuple[Message, list[Curve]]:
    """Say how the first few target groups were trained, and return their learning curves."""
    if len(fits) == 1:
        return fits[0].method, list(fits[0].curves)
    sentences, curves = [], []
    for each in fits[:_MOST_GROUPS_TOLD]:
        names = [target.name for target in each.data.targets]
        sentences.append(Message("method.for-targets", names=listed(names), method=each.method))
        curves += [Curve(f"{names[0]}: {c.name}", c.epochs, c.training, c.validation, c.kept) for c in each.curves]
    if rest := [target.name for each in fits[_MOST_GROUPS_TOLD:] for target in each.data.targets]:
        sentences.append(Message("method.likewise", names=listed(rest)))
    return joined(" ", sentences), curves
