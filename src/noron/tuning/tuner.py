"""From a table to a finished search: set rows aside, run trials while there is time, and score the winner."""

import logging
import math
from collections.abc import Callable, Iterable
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field
from time import monotonic
from typing import Unpack

from noron.errors import DivergenceError, NoronError
from noron.messages import Message, counted, listed
from noron.models.columns.targets import Task
from noron.models.records import find_roles
from noron.options import COUNT, POSITIVE, SEED, Progress, column_names
from noron.tables import ReadOptions, Source, read_table
from noron.tuning.clock import Clock
from noron.tuning.journal import Journal, Record
from noron.tuning.search import Search, describe_trial
from noron.tuning.space import Space, heeded
from noron.tuning.trials import Hyperparameters, Problem, Trial, attempt, ranked, warm_up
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
    seed: int = 0,
    progress: Progress | None = None,
    watch: Callable[[str], None] | None = None,
    **options: Unpack[ReadOptions],
) -> Search:
    """Look for a network that predicts ``target`` better than the default committee. A stopped search resumes.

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
    source, task, ignore, group, time, seed, options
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
    with nullcontext() if scheduler is None else connected(scheduler) as client:
        table = read_table(source, expected=wanted, **options)
        table.warn_of_skips()
        roles = find_roles(table, [name := table.find(wanted[0])], group, time)
        split = SetAside.of(Problem(table, name, task, column_names(ignore), roles, int(seed)))
        journal = Journal(split.digest, budget and float(budget), trials and int(trials))
        if (earlier := journal.read()).trials:
            _log.info("Resuming an interrupted search after its %s.", counted(len(earlier.trials), "trial"))
        preparing = monotonic() - start
        warm_up()
        clock = Clock(monotonic() - preparing - earlier.seconds, budget or (math.inf if trials else None))
        tuner = _Tuner(split, clock, trials or math.inf, journal, progress, watch, list(earlier.trials))
        tuner.run(Cluster(client, split.searched) if client else Here(split.searched, tuner.tick))
    search = tuner.conclude()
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
    ended: list[Trial]
    running: dict[int, Hyperparameters] = field(default_factory=dict)

    def tick(self, share_of_training: float = 0.0) -> None:
        if self.progress:
            by_time, by_count = self.clock.spent / self.clock.budget(self.ended), len(self.ended) / (self.most + 1)
            self.progress(min(1.0, max(by_time, by_count)))

    def run(self, workers: Workers) -> None:
        space = Space.of(self.split.dataset({}))
        if not self.ended:
            self._try_committee()
        while self.clock.left(self.ended) > 0:
            self.tick()
            for _ in range(workers.places() - len(self.running)):
                self._start_next(workers, space)
            if not self.running:
                break
            for trial in workers.collect():
                del self.running[trial.number]
                in_time = trial.score is None or self.clock.affords([*self.ended, trial])
                self._record(trial if in_time else Trial(trial.number, trial.settings, "stopped", trial.seconds))
        for number, settings in self.running.items():
            self._record(Trial(number, settings, "stopped"))

    def conclude(self) -> Search:
        """Score the winner and train it on all the rows. Should it diverge there, the next best takes its place."""
        committee = self.split.score({}, self.tick)
        while True:
            winner = ranked(self.ended)[0]
            with suppress(DivergenceError) if winner.settings else nullcontext():
                judged = self.split.score(winner.settings, self.tick) if winner.settings else committee
                model = self.split.model(winner.settings, judged, self.tick)
                break
            self.ended[self.ended.index(winner)] = Trial(winner.number, winner.settings, "diverged", winner.seconds)
        trials = sorted(self.ended, key=lambda trial: trial.number)
        return Search(model, trials, self.split.searched.table.height, committee.scores, self.clock.spent)

    def _try_committee(self) -> None:
        """This runs here even with a cluster, since its time tells how long the last steps will take here."""
        trial = attempt(self.split.searched, 1, {}, self.clock.first_limit(), self.tick)
        if trial.status == "stopped":
            raise NoronError("tuning.budget-too-short", asked=self.clock.asked)
        if trial.score is None:
            raise self.split.refusal(trial.note or Message("tuning.default-diverged"))
        self._record(trial)

    def _start_next(self, workers: Workers, space: Space) -> None:
        """Start the first trial not yet tried, unless it lacks the time or must wait for those that guide it."""
        ended = {trial.number: trial for trial in self.ended}
        tried = {trial.number: trial.settings for trial in self.ended} | self.running
        number = min(set(range(1, len(tried) + 2)) - tried.keys())
        guides = range(1, heeded(number) + 1)
        if number <= self.most and self.running.keys().isdisjoint(guides) and (limit := self.clock.limit(self.ended)):
            taken = [tried[earlier] for earlier in range(1, number)]
            self.running[number] = space.propose([ended[guide] for guide in guides], taken, self.split.whole.seed)
            workers.start(number, self.running[number], limit)

    def _record(self, trial: Trial) -> None:
        self.ended.append(trial)
        self.journal.write(Record(self.ended, self.clock.spent))
        if self.watch:
            self.watch(describe_trial(trial, self.split.target))
