"""Finding how a user's records fit together: the keys, the time and the groups, and from those the finished table."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace

import msgspec
import polars as pl

from noron.errors import ColumnError, NoronError
from noron.messages import Message, listed
from noron.models.columns.inputs import FEWEST_ROWS
from noron.models.columns.kinds import choose_target
from noron.models.columns.targets import Task
from noron.models.records.assembly import Assembly, extended, is_by_group
from noron.models.records.calendar import Calendar
from noron.models.records.clock import Clock, check_times, clocks_of
from noron.models.records.hindsight import copies_of_the_next, with_hindsight
from noron.models.records.history import MOST_AHEAD, STEP, History, plan_history
from noron.models.records.keys import Pair, Pairing, key_values
from noron.models.records.long_history import as_long
from noron.models.records.related import Relation, plan_relation, sees_hardly_anything, title_of
from noron.models.records.roles import NONE, Roles, find_roles
from noron.models.records.sample import Sample
from noron.models.records.school_years import check_once_each, with_years
from noron.models.records.sources import Named
from noron.models.records.when import When
from noron.models.records.who import Who
from noron.models.weighting import without_weightless
from noron.options import whole_number
from noron.tables import Column, ColumnStyle, Kind, Table

_FEWEST_GROUPS = 4  # For whole groups to be held out.


@dataclass(frozen=True)
class TrainingRequest:
    """What the user asked of ``train``."""

    targets: list[str]
    task: Task | None
    group: str | None
    time: str | None
    ahead: int | None
    ignore: list[str]
    on: list[str]
    known: list[str]
    weights: list[str]
    is_default_recipe: bool = True


@dataclass(frozen=True)
class Records:
    """The ``table`` to learn from, with its ``roles``, how it was made, and what that means for training."""

    table: Table
    roles: Roles
    task: Task | None
    ignore: list[str]
    assembly: Assembly | None = None
    cautions: list[Message] = field(default_factory=list)
    notes: list[Message] = field(default_factory=list)
    weightless: list[Message] = field(default_factory=list)
    reasons: dict[str, Message] = field(default_factory=dict)
    """For the columns to ignore that the user did not name."""


def find_records(main: Table, related: Sequence[Named], asked: TrainingRequest) -> Records:
    weights = next(iter(asked.weights), None)
    if asked.on and not related:
        raise NoronError("related.on-alone")
    if asked.ahead is not None:
        whole_number(1, MOST_AHEAD).check(ahead=asked.ahead)
        records = _with_history(main, [*related], asked)
        table, weightless = without_weightless(records.table, weights, asked.targets)
        return replace(records, table=table, weightless=weightless)
    if asked.known:
        raise NoronError("history.known-alone")
    main, weightless = without_weightless(main, weights, asked.targets)
    return replace(_without_history(main, related, asked), weightless=weightless)


def _without_history(main: Table, related: Sequence[Named], asked: TrainingRequest) -> Records:
    own = [main.find(name) for name in asked.targets if name in main or not related]
    if not related:
        roles = find_roles(main, own, asked.group, asked.time)
        return Records(main, roles, asked.task, asked.ignore, notes=_suggestions(main, roles, own))
    if clock := _clock(main, own, asked, related):
        who = find_roles(main, own, asked.group if asked.group in main.names else None, NONE).who
        clock = with_years(clock, main, who.name, own) if who else clock
    relations, _, cautions = _relations(main, clock, [*related], asked, None)
    assembly = Assembly(relations, clock)
    table = assembly.finished(main, [named.table for named in _in_order(related, relations)], answered=True)
    # Every row may be dated alike, only to say as of when the related tables are to be seen.
    time = NONE if clock and clock.read(main).values.n_unique() == 1 else asked.time
    whole = table if any(name and name != NONE and name not in main for name in (asked.group, time)) else main
    roles = replace(find_roles(whole, own, asked.group, time), past=assembly.past)
    return Records(table, roles, asked.task, _still_there(asked, table, related), assembly, cautions)


def _suggestions(table: Table, roles: Roles, targets: list[str]) -> list[Message]:
    """Say how to predict the next period, if the rows follow people or one series through time."""
    if not roles.when:
        return []
    if roles.who:
        return [Message("history.suggest-panel", group=roles.who.name, time=roles.when.name)]
    sample = table.head(1000)
    if (
        sample.column(targets[0]).kind != "number"
        or (time := sample.column(roles.when.name)).values.is_duplicated().any()
    ):
        return []
    counts = Calendar.of(time).count(time).sort()
    return [Message("history.suggest-series", time=time.name)] * bool((counts.diff() == 1).sum() > 0.9 * len(counts))


def _with_history(main: Table, related: list[Named], asked: TrainingRequest) -> Records:
    holders = [each for each in related if all(name in each.table for name in asked.targets)]
    is_elsewhere = not all(name in main for name in [*asked.targets, *filter(None, [asked.time])] if name != NONE)
    base = holders[0] if holders and is_elsewhere else None
    table = base.table if base else main
    others = [Named(main, main.path.name if main.path else "table 0")] * bool(base) + [
        o for o in related if o is not base
    ]
    names = [*dict.fromkeys(map(table.find, asked.targets))]
    if not (clock := _clock(table, names, asked, None)):
        check_times(table, names if asked.time != NONE else table.names)
        raise ColumnError("history.no-time", table=table.title)
    if clock.read(table).values.n_unique() == 1:
        raise ColumnError("history.one-period", time=clock.column)
    group = _group(table, names, clock, asked, main if base else None)
    check_once_each(clock := with_years(clock, table, group, names), table, group, names)
    # Ignored labels, such as sex, are carried as names are, so that the held-out rows can be scored by them.
    carried = _ignored_labels(main, [*names, *clock.columns, *filter(None, [group])], asked, table if base else None)
    as_names: dict[str, Kind] = dict.fromkeys(carried, "identifier")
    if base:
        others[0] = Named(main := main.told(as_names), others[0].name)
    else:
        main = table = table.told(as_names)
    hidden = [name for name in asked.ignore if not (name in main and main.find(name) in carried)]
    relations, table, cautions = _relations(table, clock, others, replace(asked, ignore=hidden), group)
    if base and not (relations[0].serves is None and is_by_group(relations[0], group)):
        raise ColumnError("history.roster-key", table=main.title, group=group or NONE)
    targets = [_target(table, name, asked.task) for name in names]
    ignored = [table.find(name) for name in hidden if name in table]
    known = [
        *dict.fromkeys(table.find(name) for name in asked.known + asked.weights if not _is_a_fact(name, table, others))
    ]
    history = plan_history(
        table, targets, ahead=asked.ahead or 1, group=group, clock=clock, known=known, ignored=ignored
    )
    history = msgspec.structs.replace(history, title=title_of(base.name) if base else None)
    history, notes = as_long(history, table) if asked.is_default_recipe and not asked.weights else (history, [])
    taken = [STEP, *history.needs, *(each.name for each in history.past), *history.seasonal.values()]
    relations = [
        each.apart_from(taken) if each.serves is None and is_by_group(each, group) else each for each in relations
    ]
    assembly = Assembly(relations, clock, history, base.name if base else None)
    tables = [named.table for named in _in_order(others, relations)]
    finished = assembly.finished(main, [base.table, *tables[1:]] if base else tables, answered=True)
    _check_length(finished, history)
    has_groups = group and key_values(finished, group).n_unique() >= _FEWEST_GROUPS
    who = Who(group, is_sure=True, is_told=True) if group and has_groups else None
    # Two periods leave none to spare for a score, so whole groups are held out instead.
    has_later = not who or finished.cells[clock.column].n_unique() > 1
    roles = Roles(who, When(clock.column, is_told=True, is_harder=has_later, is_input=False), assembly.past)
    task = asked.task or {"category": "classification", "number": "regression"}.get(targets[0].kind)
    task = task if len({target.kind for target in targets}) == 1 else None
    ignore = _still_there(asked, finished, [*related, Named(main, "")])
    joined = [each for relation in relations if not relation.is_timed for each in relation.derived]
    facts = [each.name for each in [*history.past, *joined] if each.name in each.sources or each in joined]
    facts = [name for name in facts if name in finished and name not in [*ignore, *asked.known]]
    leaks = with_hindsight(finished, history, [name for name in facts if finished.column(name).kind != "identifier"])
    reasons = {name: Message("history.hindsight") for name in leaks}
    copies = [name for name in copies_of_the_next(finished, history) if name not in [*known, *names]]
    leaks += [each.name for each in history.past if {*each.sources} & {*copies} and each.name in finished]
    reasons |= dict.fromkeys(copies, Message("history.copy-of-next"))
    reasons |= dict.fromkeys(carried, Message("columns.ignored"))
    kept = [each for each in history.past if each.name not in carried]  # Predicting must not need them.
    assembly = msgspec.structs.replace(assembly, history=msgspec.structs.replace(history, past=kept))
    return Records(finished, roles, task, ignore + leaks, assembly, cautions, notes, reasons=reasons)  # type: ignore[arg-type]


def _ignored_labels(main: Table, needed: list[str], asked: TrainingRequest, history: Table | None) -> list[str]:
    """Return the main table's ignored categories, apart from any that a separate ``history`` has too."""
    names = [main.find(name) for name in asked.ignore if name in main and not (history and name in history)]
    return [name for name in names if name not in needed and main.column(name).kind == "category"]


def _clock(table: Table, targets: list[str], asked: TrainingRequest, related: Sequence[Named] | None) -> Clock | None:
    """Take the time that was told or that the rows run by; or else one that a related table has too, or any."""
    if asked.time == NONE and NONE not in table:
        return None
    if asked.time:
        if (name := table.find(asked.time)) in targets:
            raise NoronError("records.target-is.time", name=name)
        return Clock.of(table, name)
    clocks = clocks_of(table, targets)
    if when := find_roles(table, targets, asked.group).when:
        clocks.insert(0, Clock.of(table, when.name, finest=True))
    shared = [each for each in clocks if any(each.column in named.table for named in related or [])]
    return next(iter(shared or (clocks if when or related is None else [])), None)


def _group(table: Table, targets: list[str], clock: Clock, asked: TrainingRequest, roster: Table | None) -> str | None:
    """Take the group that was told, the key to a roster, who the rows are about, or what parts a period's rows."""
    if asked.group:
        who = find_roles(table, targets, asked.group, NONE).who
        if who and who.name in clock.columns:
            raise NoronError("history.group-is-time", name=who.name)
        return who.name if who else None
    if roster:
        pairing = Pairing(table, roster, targets, clock.columns)
        return (pairing.told(asked.on) or pairing.found() or _refuse(pairing, roster))[0][0]
    times, sample = clock.read(table).values, Sample.of(table)
    if times.n_unique() >= 0.9 * len(times):
        return None
    if who := find_roles(table, targets, None, clock.column).who:
        return who.name
    others = [name for name in sample.columns if name not in [*targets, *clock.columns, *asked.known]]
    for name in sorted(others, key=sample.distinct):
        pairs = pl.DataFrame({"group": sample.codes(name), "time": times[: sample.table.height]})
        is_label = sample.columns[name].kind in ("category", "identifier") or sample.is_whole(name)
        if is_label and sample.distinct(name) <= pairs.height / 2 and pairs.n_unique() >= 0.98 * pairs.height:
            return name
    if any(sample.columns[name].kind in ("category", "identifier") for name in others):
        raise ColumnError("history.which-group", time=clock.column)
    return None


def _is_a_fact(name: str, table: Table, related: list[Named]) -> bool:
    """A column of another table that is called known is only being vouched for."""
    return name not in table and any(name in each.table for each in related)


def _refuse(pairing: Pairing, roster: Table) -> list[Pair]:
    raise pairing.refusal([], roster.title)


def _relations(
    table: Table, clock: Clock | None, related: list[Named], asked: TrainingRequest, group: str | None
) -> tuple[list[Relation], Table, list[Message]]:
    """Relate each table to the main one, or as a look-up to another. Return the main one with what a history needs."""
    times = clock.columns if clock else []
    if unused := [key for key in asked.on if not _is_shared(key, table, related)]:
        raise ColumnError("related.no-such-key", key=unused[0])
    served = {place: found for place in range(len(related)) if (found := _served(place, table, related, asked))}
    served = {place: found for place, found in served.items() if place not in _chain(found[0], served)}
    order = sorted(range(len(related)), key=lambda place: len(_chain(place, served)))
    tables, relations, cautions = [named.table for named in related], dict[int, Relation](), list[Message]()
    taken = [*table.names]
    for place in reversed(order) if served else order:
        other, name = tables[place], related[place].name
        if place in served:
            owner, key = served[place]
            pairing = Pairing(tables[owner], other)
            relation = plan_relation(
                pairing, key, name, None, targets=(), ignored=asked.ignore, taken=pairing.ours.names
            )
            relations[place] = relation.serving(order.index(owner))
            tables[owner] = extended(tables[owner], relation, other, None)
            continue
        pairing = Pairing(table, other, [table.find(each) for each in asked.targets if each in table], times)
        by_time = [(each, other.find(each)) for each in times if each in other]
        key = pairing.told(asked.on) or pairing.found() or (by_time if by_time and pairing.is_unique(by_time) else [])
        time = clock.read(table) if clock else None
        looked_up = [own for owner, pairs in served.values() if owner == place for own, _ in pairs]
        options = {
            "targets": asked.targets,
            "ignored": [*asked.ignore, *looked_up],
            "taken": taken if asked.ahead is None else [],
        }
        relation = plan_relation(pairing, key, name, time, **options)
        is_panel = not pairing.codes(key)[0].drop_nulls().is_unique().all()
        if time and relation.clock and relation.is_timed and asked.ahead is None:
            if sees_hardly_anything(pairing, key, time, relation.clock):
                if asked.time or is_panel:
                    cautions.append(Message("related.nothing-before", table=relation.title, time=time.name))
                else:  # The one time that each row has was no reason to hide the whole table.
                    relation = plan_relation(pairing, [*key, *by_time], name, None, **options)
        elif time and is_panel and not relation.is_timed and not pairing.is_unique(key) and time.name not in dict(key):
            cautions.append(Message("related.no-time", table=relation.title, time=time.name))
        if asked.ahead is not None and not is_by_group(relation, group):
            relation = relation.apart_from(table.names)
            table = extended(table, relation, other, time, up_to=True)
        relations[place] = relation
        taken += [each.name for each in relation.derived]
    return [relations[place] for place in order], table, cautions


def _served(place: int, main: Table, related: list[Named], asked: TrainingRequest) -> tuple[int, list[Pair]] | None:
    """Find the related table that this one is a look-up for: it has one row for a key that the main table lacks."""
    lookup = related[place].table
    for owner, named in enumerate(related):
        if owner != place:
            pairing = Pairing(named.table, lookup, [name for name in named.table.names if name in main])
            key = [pair for pair in pairing.told(asked.on) if pair[0] not in main] or pairing.found()
            if key and pairing.codes(key)[1].count() and pairing.is_unique(key) and key[0][1] not in main:
                direct = Pairing(main, lookup)
                if not (own := direct.told(asked.on) or direct.found()) or not direct.is_unique(own):
                    return owner, key
    return None


def _chain(place: int, served: dict[int, tuple[int, list[Pair]]]) -> list[int]:
    """Return a table and those that it serves, up to the one that is related to the main table."""
    chain = [place]
    while chain[-1] in served and served[chain[-1]][0] not in chain:
        chain.append(served[chain[-1]][0])
    return chain


def _is_shared(key: str, table: Table, related: list[Named]) -> bool:
    tables = [table, *(named.table for named in related)]
    return any(Pairing(one, other).told([key]) for at, one in enumerate(tables) for other in tables[at + 1 :])


def _in_order(related: Sequence[Named], relations: list[Relation]) -> list[Named]:
    spare = [*related]
    return [spare.pop([named.name for named in spare].index(relation.name)) for relation in relations]


def _still_there(asked: TrainingRequest, finished: Table, sources: Collection[Named]) -> list[str]:
    """Return the columns to ignore, less those of the records that were never brought into the finished table."""
    return [name for name in asked.ignore if name in finished or not any(name in each.table for each in sources)]


def _target(table: Table, name: str, task: Task | None) -> Column:
    if task is None and (column := table.column(name)).kind == "number" and column.values.head(1000).n_unique() > 3:
        return column
    people = pl.int_range(table.height, eager=True).to_numpy()
    target = choose_target(table, name, task, people, floored=False, dates=False, most_states=table.height)
    style: ColumnStyle = target.style
    return table.column(name, style)


def _check_length(finished: Table, history: History) -> None:
    counts = dict(finished.cells[STEP].value_counts().iter_rows())
    if finished.height < 2 * FEWEST_ROWS:
        raise ColumnError("history.too-few", count=finished.height, least=2 * FEWEST_ROWS, time=history.clock.column)
    if counts.get(history.ahead, 0) < 3:
        most = max((step for step, count in counts.items() if count >= 3), default=1)
        raise ColumnError("history.too-far", ahead=history.ahead, most=most, names=listed(history.targets))
