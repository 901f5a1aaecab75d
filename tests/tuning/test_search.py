import json
import logging
import math
import sys
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import noron
from noron.cli import main
from noron.models.recipes.ensemble import EmbeddingEnsemble
from noron.models.recipes.mixture import Mixture
from noron.models.records import find_roles
from noron.models.train import train_model
from noron.models.validation.cross_validation import fit_on_folds
from noron.models.validation.folds import deal_folds
from noron.tuning import clock, trials, tuner
from noron.tuning.choice import choose
from noron.tuning.space import Space
from noron.tuning.trials import Answers, Problem, Trial, attempt
from noron.tuning.unseen import SetAside


def problem_of(frame, *, group=None, time=None, seed=0):
    table = noron.read_table(frame)
    return Problem(table, "y", None, [], find_roles(table, ["y"], group, time), seed)


def outcomes(search):
    return [(trial.settings, trial.score) for trial in search.trials]


def test_the_winner_is_saved_with_its_score_on_rows_that_the_search_never_saw(search, plane, tmp_path):
    split, settings = SetAside.of(problem_of(plane)), search.winner.settings
    searched, unseen = split.searched.table.cells, split.unseen.cells
    rehearsal = noron.train(searched, "y", **settings)
    misses = rehearsal.predict(unseen)["y_predicted"] - unseen["y"]
    search.model.save(tmp_path / "m.noron")
    saved = noron.load(tmp_path / "m.noron")

    assert sorted([*searched["a"], *unseen["a"]]) == sorted(plane["a"])
    assert search.winner.score == pytest.approx(rehearsal.scores[0].network.rmse)
    assert saved.scores[0].network.rmse == pytest.approx(math.sqrt((misses**2).mean()), rel=1e-3)
    assert saved.evaluate(plane).scores == saved.scores
    assert sum(group.rows for group in saved.description.aggregates[0].bins) == saved.scores[0].rows == 12
    assert saved.description.rows == 72


def test_the_committee_is_the_first_trial_and_a_better_one_is_named(search):
    assert search.trials[0].settings == {}
    assert search.winner.score == search.table()["score"].min() < search.trials[0].score
    assert f"Trial {search.winner.number} beat the default committee" in repr(search)


def choice_among(misses, seconds=math.inf, plain=None):
    """Choose among trials of a second each that have these misses, and perhaps a plain network with a score."""
    answers = {number: Answers(own, None, True) for number, own in enumerate(misses, 1)}
    ended = [
        Trial(n, {"length": 1} if n > 1 else {}, "finished", 1, own.loss(own.values), "", answers[1].paired_with(own))
        for n, own in answers.items()
    ]
    return choose(ended + [Trial(99, {"solver": "lm"}, "finished", 1, plain)] * bool(plain), answers, seconds)


@pytest.mark.parametrize("seed", range(5))
def test_independent_misses_are_blended_by_their_inverse_variances(seed):
    spreads = np.array([1, 0.7, 1.4, 30])
    misses = np.random.default_rng(seed).normal(size=(4, 20_000)) * spreads[:, None]

    choice = choice_among(misses)

    assert [trial.number for trial in choice.trials] == [1, 2, 3]
    assert choice.shares == pytest.approx((spreads**-2 / (spreads**-2).sum())[:3], abs=0.06)
    assert choice.score == pytest.approx(np.sqrt(np.mean((choice.shares @ misses[:3]) ** 2)))
    assert [trial.number for trial in choice_among(misses, seconds=2).trials] == [1, 2]
    assert choice_among(misses, seconds=0).is_default
    assert choice_among(misses, plain=0.99 * choice.score) == choice
    assert choice_among(misses, plain=0.9 * choice.score).trials[0].number == 99


def test_a_mixture_predicts_the_weighted_mean_of_its_parts(plane):
    first, second = Space(0).portfolio
    parts = [trials.recipe_of(settings) for settings in [{}, first | {"stops": False}, second]]
    shares, spec = (0.5, 0.3, 0.2), problem_of(plane).spec(parts[0])
    fit = fit_on_folds(Mixture(tuple(parts), shares), data := trials.grouped(spec)[0], 0, None, None)
    repeats = deal_folds(data.groups, data.truth, 0, 3)
    own = [
        part.fit(data, repeats[: part.n_repeats], seed=seed, progress=lambda share: None, watch=None)
        for seed, part in enumerate(parts)
    ]

    mean = np.average([each.ensemble.predict(data.positions) for each in own], 0, shares)
    unstopped, fold = own[1], fit.folds[2]
    assert fit.ensemble.predict(data.positions) == pytest.approx(mean, abs=1e-5)
    assert fit.out_of_fold == pytest.approx(np.average([each.out_of_fold for each in own], 0, shares), abs=1e-5)
    assert unstopped.out_of_fold[np.isin(np.concatenate(fit.folds), fold)] == pytest.approx(
        unstopped.ensemble.networks[2].predict(data.positions[fold]), abs=1e-5
    )


def test_a_blend_is_an_ordinary_model_scored_on_the_rows_set_aside(plane, tmp_path):
    search, split = noron.tune(plane, "y", trials=3), SetAside.of(problem_of(plane))
    search.model.save(tmp_path / "m.noron")
    saved, recipe, unseen = noron.load(tmp_path / "m.noron"), search.choice.recipe, split.unseen.cells
    rehearsal = train_model(split.searched.spec(recipe), recipe, progress=None)
    misses = rehearsal.predict(unseen)["y_predicted"] - unseen["y"]

    assert isinstance(recipe, Mixture)
    assert "The blend of trials 1, " in search.verdict
    assert search.table()["share"].sum() == pytest.approx(1)
    assert saved.scores[0].network.rmse == pytest.approx(math.sqrt((misses**2).mean()), rel=1e-3)
    assert saved.description.rows == 72
    assert saved.predict(plane).equals(search.model.predict(plane))
    assert saved.explain(plane[:1])["prediction"][0] == pytest.approx(saved.predict(plane)["y_predicted"][0], rel=1e-3)


def test_a_search_takes_weights_an_order_and_related_tables(plane):
    grades = pl.Series(["Poor", "Fair", "Good"]).gather(np.digitize(plane["y"], [-1, 1]))
    table = plane.with_columns(id=pl.format("HS{}", pl.int_range(72)), y=grades, w=1 + pl.int_range(72) % 3)
    options = {"order": ["Poor", "Fair", "Good"], "weights": "w", "related": table.select("id", "b"), "on": "id"}

    tuned = noron.tune(table.drop("b"), "y", trials=3, **options).model.description
    trained = noron.train(table.drop("b"), "y", **options).description

    assert tuned.targets[0].labels == ["Poor", "Fair", "Good"]
    assert len(tuned.columns) == 2
    assert (tuned.columns, tuned.weighting, tuned.assembly) == (trained.columns, trained.weighting, trained.assembly)


def test_the_rows_set_aside_are_scored_by_their_weights(plane):
    table = plane.with_columns(w=1 + pl.int_range(72) % 3)
    split = SetAside.of(replace(problem_of(table), weights="w"))
    judged = split.score(EmbeddingEnsemble(), lambda share: None)

    squares = (judged.answers - judged.truth) ** 2
    assert judged.scores.network.rmse == pytest.approx(math.sqrt(np.average(squares, weights=split.unseen.cells["w"])))


def test_the_chart_has_a_point_for_every_trial(search):
    points = [trial for trace in noron.charts.trials(search).data if trace.mode == "markers" for trial in trace.x]

    assert sorted(points) == list(range(1, 8))


@pytest.mark.parametrize("seed", range(3))
def test_no_copy_or_group_is_both_searched_and_scored(plane, seed):
    copied = pl.concat([plane, plane[:30]]).with_columns(pupil=pl.int_range(102) // 3)

    plain = SetAside.of(problem_of(copied.drop("pupil"), seed=seed))
    grouped = SetAside.of(problem_of(copied, group="pupil", seed=seed))

    for split in plain, grouped:
        assert set(split.unseen.cells["a"]).isdisjoint(split.searched.table.cells["a"])
    assert grouped.searched.table.cells["pupil"].value_counts()["count"].min() == 3


def test_the_latest_rows_are_set_aside_and_describe_no_column(plane):
    dated = plane.with_columns(term=pl.int_range(72) // 12)
    shifted = dated.with_columns(pl.col("a", "y") + 1000 * (pl.col("term") == 5))

    splits = [SetAside.of(problem_of(frame, time="term")) for frame in (dated, shifted)]
    first, second = (split.dataset(EmbeddingEnsemble()) for split in splits)

    assert set(splits[0].unseen.cells["term"]) == {5}
    assert (first.inputs[0].knots, first.inputs[0].mean) == (second.inputs[0].knots, second.inputs[0].mean)
    assert first.targets[0].mean == second.targets[0].mean


def test_a_trial_that_diverges_fails_or_overruns_says_so(plane):
    problem = problem_of(plane)
    wild = {"solver": "sgd", "activation": "relu", "rate": 1e9}

    assert attempt(problem, 2, wild, math.inf)[0].status == "diverged"
    assert "10,000" in attempt(problem, 2, {"solver": "lm", "hidden": 5000}, math.inf)[0].note
    assert attempt(problem, 2, {"epochs": 10**9}, 0.01)[0].status == "stopped"


def test_proposals_move_towards_what_scored_well():
    space, taken = Space(0), [{}]
    for _ in range(20):
        taken.append(space.propose([], taken, 0))
    guides = [
        Trial(number, settings, "finished", score=1.0)
        if settings["activation"] == "silu"
        else Trial(number, settings, "diverged")
        for number, settings in enumerate(taken[1:], 2)
    ]

    assert sum(space.propose(guides, taken, seed)["activation"] == "silu" for seed in range(8)) >= 6


@pytest.fixture
def ticking(monkeypatch):
    """A clock that moves only when training reports its progress, by a thousandth of a second."""
    ticks = []
    for module in clock, trials, tuner:
        monkeypatch.setattr(module, "monotonic", lambda: len(ticks) / 1000)
    return ticks


def test_the_budget_covers_everything_and_an_endless_trial_is_stopped(plane, ticking, monkeypatch):
    monkeypatch.setattr(Space, "propose", lambda *_: {"epochs": 10**9})

    search = noron.tune(plane, "y", budget=12, progress=ticking.append)

    assert len(ticking) / 1000 <= 12
    assert {trial.status for trial in search.trials[1:]} == {"stopped"}
    assert "Nothing beat the default committee" in search.verdict


def test_a_budget_too_short_for_the_committee_is_refused(plane, ticking):
    with pytest.raises(noron.NoronError, match="too short"):
        noron.tune(plane, "y", budget=1, progress=lambda share: ticking.extend([share] * 100))


def test_an_interrupted_search_resumes_and_no_other_takes_its_trials(search, plane, journals):
    def lines_until(stop, frame, **options):
        lines = []

        def watch(line):
            lines.append(line.partition(":")[0])
            if len(lines) == stop:
                raise KeyboardInterrupt

        with pytest.raises(KeyboardInterrupt):
            noron.tune(frame, "y", trials=4, watch=watch, **options)
        return lines

    assert lines_until(2, plane) == ["Trial 1", "Trial 2"]
    (journal,) = journals.iterdir()
    assert json.loads(journal.read_text()).keys() == {"trials", "seconds"}
    assert lines_until(1, plane, seed=1) == ["Trial 1"]
    assert lines_until(1, plane) == ["Trial 3"]

    assert outcomes(noron.tune(plane, "y", trials=4)) == outcomes(search)[:4]
    assert not journal.exists()


def test_any_change_to_the_data_or_its_roles_is_another_search(plane):
    table = plane.with_columns(term=pl.int_range(72) // 12)
    swapped = table.with_columns(pl.col("a").gather([1, 0, *range(2, 72)]))
    problems = [
        *(problem_of(frame) for frame in (table, swapped, table[1:], table.drop("b"))),
        *(problem_of(table, **role) for role in ({"group": "term"}, {"time": "term"}, {"seed": 1})),
    ]

    assert len({SetAside.of(problem).digest for problem in problems}) == len(problems)


@pytest.mark.parametrize(
    ("rows", "options", "words"),
    [
        (29, {}, "tuning needs 30"),
        (72, {"budget": math.nan}, "above 0"),
        (72, {"trials": 0}, "from 1 up"),
        (72, {"target": ["y", "a"]}, "one column"),
        (72, {"scheduler": " "}, "must be an address"),
    ],
)
def test_what_cannot_be_tuned_is_explained(plane, rows, options, words):
    with pytest.raises(noron.NoronError, match=words):
        noron.tune(plane[:rows], **{"target": "y"} | options)


def test_the_command_leaves_only_the_model_and_the_chart(plane, tmp_path, monkeypatch, capsys):
    frame = plane.with_columns(y=pl.Series(np.where(plane["a"] > 0, "up", "down")))
    frame.write_csv(tmp_path / "plane.csv")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(logging.getLogger("noron"), "handlers", [])
    line = "noron tune plane.csv --target y --trials 1 --chart trials.html --json"
    monkeypatch.setattr(sys, "argv", line.split())

    with pytest.raises(SystemExit, match="0"):
        main()
    printed = json.loads(capsys.readouterr().out)
    saved = noron.load(printed["model"])

    assert sorted(path.name for path in tmp_path.iterdir()) == ["plane.csv", "plane.noron", "trials.html"]
    assert printed["scores"][0]["network"]["log_loss"] == saved.scores[0].network.log_loss
    assert saved.predict(frame).equals(noron.train("plane.csv", "y").predict(frame))
