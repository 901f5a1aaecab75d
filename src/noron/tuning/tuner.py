"""From a table to a finished search: set rows aside, run trials while there is time, and score their blend."""

import logging
import math
from collections.abc import Callable, Iterable, Iterator
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field, replace
from time import monotonic
from typing import Unpack

import msgspec

from noron.errors import DivergenceError, NoronError
from noron.messages import Message, counted, listed, say
from noron.models.columns.targets import Task
from noron.models.ordering import stored_orders, task_for
from noron.models.recipes.ensemble import EmbeddingEnsemble
from noron.models.records.planning import Records, TrainingRequest, find_records
from noron.models.records.sources import open_records
from noron.options import COUNT, POSITIVE, SEED, Progress, column_names
from noron.tables import ReadOptions, Source
from noron.tuning.choice import Choice, choose, shortlist
from noron.tuning.clock import Clock
from noron.tuning.journal import Journal, Record
from noron.tuning.search import Search, describe_trial
from noron.tuning.space import Space, heeded
from noron.tuning.trials import Answers, Hyperparameters, Problem, Trial, attempt, is_plain, warm_up
from noron.tuning.unseen import SetAside
from noron.tuning.workers import Cluster, Here, Workers, connected

_log = logging.getLogger("noron")


def tune(
    source: Source,
    target: str | Iterable[str],
    *,
    budget: float | None = None,
    trials: int | None = None,
    scheduler: str | None = None,
    task: Task | None = None,
    ignore: str | Iterable[str] | None = None,
    group: str | None = None,
    time: str | None = None,
    order: Iterable[object] | None = None,
    weights: str | None = None,
    related: Source | None = None,
    on: str | Iterable[str] | None = None,
    seed: int = 0,
    progress: Progress | None = None,
    watch: Callable[[str], None] | None = None,
    **options: Unpack[ReadOptions],
) -> Search:
    """Try other networks for ``target``, and blend the best with the default committee. A stopped search resumes.

    Parameters
    ----------
    budget, trials
        The seconds to take in all, and the most trials to run. With neither, the budget is a minute, or more for a
        large table. With ``trials`` alone there is no limit of time, and the same seed gives the same search.
    scheduler
        The address of a Dask scheduler, whose workers are to run the trials.
    progress
        Is called often, from any thread, with the share of the work done. It may raise to stop the search.
    watch
        Is given a line on each trial as it ends.
    source, task, ignore, group, time, order, weights, related, on, seed, options
        As for ``train``.

    Returns
    -------
    Search
        Its ``trials``, and the ``model`` to use. Print it for what was found.

    Examples
    --------
    >>> search = noron.tune("students.csv", "Result", trials=2)
    >>> len(search.trials)
    2
    """
    SEED.check(seed=seed)
    if budget is not None:
        POSITIVE.check(budget=budget)
    if trials is not None:
        COUNT.check(trials=trials)
    if len(wanted := column_names(target)) != 1:
        raise NoronError("tuning.one-target", given=listed(wanted) or "none")
    start = monotonic()
    lists = column_names(ignore), column_names(on), list[str](), column_names(weights)
    asked = TrainingRequest(wanted, task_for(order, task), group, time, None, *lists)
    with (
        nullcontext() if scheduler is None else connected(scheduler) as client,
        open_records(source, related, expected=wanted, **options) as (main, others),
    ):
        for table in main, *(each.table for each in others):
            table.warn_of_skips()
        records = find_records(main, others, asked)
        table = records.table
        problem = Problem(
            table,
            table.find(wanted[0]),
            records.task,
            records.ignore,
            records.roles,
            int(seed),
            weights and table.find(weights),
            [*order] if isinstance(order, Iterator) else order,
            stored_orders(main, source),
            records.weightless,
        )
        split = SetAside.of(problem)
        journal = Journal(split.digest, budget and float(budget), trials and int(trials))
        preparing, earlier = monotonic() - start, journal.read()
        warm_up()
        clock = Clock(monotonic() - preparing - earlier.seconds, budget or (math.inf if trials else None))
        tuner = _Tuner(split, clock, trials or math.inf, journal, progress, watch)
        tuner.resume(earlier.trials)
        tuner.run(Cluster(client, split.searched) if client else Here(split.searched, tuner.tick))
        search = tuner.conclude(records)
    journal.discard()
    return search


@dataclass
class _Tuner:
    """A search under way. Trials join ``ended`` as they end, and the committee's is always first."""

    split: SetAside
    clock: Clock
    most: float
    journal: Journal
    progress: Progress | None
    watch: Callable[[str], None] | None
    ended: list[Trial] = field(default_factory=list)
    answers: dict[int, Answers] = field(default_factory=dict)  # Of the shortlist, by number.
    running: dict[int, Hyperparameters] = field(default_factory=dict)

    def tick(self, share_of_training: float = 0.0) -> None:
        if self.progress:
            by_time, by_count = self.clock.spent / self.clock.budget(self.ended), len(self.ended) / (self.most + 1)
            self.progress(min(1.0, max(by_time, by_count)))

    def resume(self, earlier: list[Trial]) -> None:
        """The journal has no answers, so the shortlist is trained again. The budget has paid for that once already."""
        if not earlier:
            return
        _log.info(say("tuning.resuming", trials=counted(len(earlier), "trial")))
        began, self.ended = monotonic(), [*earlier]
        while lacking := [trial for trial in shortlist(self.ended) if trial.number not in self.answers]:
            again, answers = attempt(self.split.searched, lacking[0].number, lacking[0].settings, math.inf, self.tick)
            if answers:
                self.answers[again.number] = answers
            elif again.settings:
                self.ended[self.ended.index(lacking[0])] = again
            else:
                raise self.split.refusal(again.note or Message("tuning.default-diverged"))
        self.clock = replace(self.clock, start=self.clock.start + monotonic() - began)

    def run(self, workers: Workers) -> None:
        space = Space.of(self.split.dataset(EmbeddingEnsemble()))
        if not self.ended:
            self._try_committee()
        choice = choose(self.ended, self.answers)
        while self.clock.left(self.ended, choice) > 0:
            self.tick()
            for _ in range(workers.places() - len(self.running)):
                self._start_next(workers, space, self.clock.limit(self.ended, choice))
            if not self.running:
                break
            for trial, answers in workers.collect():
                del self.running[trial.number]
                self._record(trial, answers)
                choice = choose(self.ended, self.answers)
        for number, settings in self.running.items():
            self._record(Trial(number, settings, "stopped"), None)

    def conclude(self, records: Records) -> Search:
        """Score the choice and train it on all the rows. Should it diverge there, choose again without its boldest."""
        room = self.clock.room(self.ended)
        committee = self.split.score(EmbeddingEnsemble(), self.tick)
        while True:
            choice = choose(self.ended, self.answers, room)
            with nullcontext() if choice.is_default else suppress(DivergenceError):
                judged = committee if choice.is_default else self.split.score(choice.recipe, self.tick)
                model = self.split.model(choice.recipe, judged, records, self.tick)
                break
            self._drop_boldest(choice)
        trials = sorted(self.ended, key=lambda trial: trial.number)
        return Search(model, trials, choice, self.split.searched.table.height, committee.scores, self.clock.spent)

    def _drop_boldest(self, choice: Choice) -> None:
        rivals = [trial for trial in choice.trials if trial.settings]
        bold = max(rivals, key=lambda trial: trial.settings.get("rate", 0))
        self.ended[self.ended.index(bold)] = Trial(bold.number, bold.settings, "diverged", bold.seconds)

    def _try_committee(self) -> None:
        """This runs here even with a cluster, since its time tells how long the last steps will take here."""
        trial, answers = attempt(self.split.searched, 1, {}, self.clock.first_limit(), self.tick)
        if trial.status == "stopped":
            raise NoronError("tuning.budget-too-short", asked=self.clock.asked)
        if trial.score is None:
            raise self.split.refusal(trial.note or Message("tuning.default-diverged"))
        self._record(trial, answers)

    def _start_next(self, workers: Workers, space: Space, limit: float) -> None:
        """Start the first trial not yet tried, unless it lacks the time or must wait for those that guide it."""
        ended = {trial.number: trial for trial in self.ended}
        tried = {trial.number: trial.settings for trial in self.ended} | self.running
        number = min(set(range(1, len(tried) + 2)) - tried.keys())
        guides = range(1, heeded(number) + 1)
        if number <= self.most and self.running.keys().isdisjoint(guides) and limit:
            taken = [tried[earlier] for earlier in range(1, number)]
            self.running[number] = space.propose([ended[guide] for guide in guides], taken, self.split.whole.seed)
            workers.start(number, self.running[number], limit)

    def _record(self, trial: Trial, answers: Answers | None) -> None:
        if answers and trial.settings and not is_plain(trial.settings):
            trial = msgspec.structs.replace(trial, paired=self.answers[1].paired_with(answers))
        self.ended.append(trial)
        known = self.answers | ({trial.number: answers} if answers else {})
        self.answers = {each.number: known[each.number] for each in shortlist(self.ended)}
        self.journal.write(Record(self.ended, self.clock.spent))
        if self.watch:
            self.watch(describe_trial(trial, self.split.target))
