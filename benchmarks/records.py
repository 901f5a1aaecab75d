"""Related tables and histories, beside CatBoost on features made by hand, and beside a hand-written Polars script.

NORON_DATA=... python benchmarks/records.py [accuracy] [speed]
"""

import os
import sys
import tempfile
from pathlib import Path

import numpy as np
import polars as pl

import noron
from harness import describe_setup, print_table, timed

SUBJECTS = ["Maths", "Literature", "English", "Physics", "Chemistry", "Biology", "History", "Geography", "Art", "Sport"]
ENROLMENT = ["code_module", "code_presentation", "id_student"]


def read(name):
    path = Path(os.environ["NORON_DATA"], "records", f"{name}.csv.gz")
    return pl.read_csv(path, null_values=["?"], infer_schema_length=None)


def catboost(train, test, target, *, classes=False):
    from catboost import CatBoostClassifier, CatBoostRegressor

    words = [name for name, dtype in train.drop(target).schema.items() if dtype == pl.String]
    train, test = (each.with_columns(pl.col(words).fill_null("")) for each in (train, test))
    learner = (CatBoostClassifier if classes else CatBoostRegressor)(verbose=0, allow_writing_files=False)
    learner.fit(
        train.drop(target).rows(),
        train[target].to_list(),
        cat_features=[*map(train.drop(target).get_column_index, words)],
    )
    rows = test.select(train.drop(target).columns).rows()
    return learner.predict_proba(rows) if classes else learner.predict(rows)


def lagged(panel, group, time, target, facts):
    """Three lags of the target, its running mean, extremes and smoothed value, and each number's mean and change."""
    own = pl.col(target)
    numbers = [name for name, dtype in panel.schema.items() if dtype.is_numeric() and name not in (group, time)]
    features = {f"lag {lag}": own.shift(lag) for lag in (1, 2)}
    features |= {"least": own.cum_min(), "most": own.cum_max(), "smoothed": own.ewm_mean(alpha=0.4)}
    features |= {f"mean {name}": pl.col(name).cum_sum() / pl.col(name).cum_count() for name in numbers}
    features |= {f"change {name}": pl.col(name).diff() for name in numbers}
    features |= {"seen": own.cum_count(), "next": own.shift(-1)}
    rows = panel.sort(group, time).with_columns(**{name: each.over(group) for name, each in features.items()})
    return rows if facts is None else rows.join(facts, on=group, how="left", maintain_order="left")


def next_period(panel, group, time, target, facts=None, seed=0):
    """Hold out a quarter of the groups, cut each one's history at a random period, and predict the next."""
    random, panel = np.random.default_rng(seed), panel.drop_nulls(target).sort(group, time)
    groups = panel[group].unique().sort()
    is_new = pl.col(group).is_in(groups.filter(random.random(len(groups)) < 0.25).implode())
    rows = lagged(panel, group, time, target, facts).drop_nulls("next")
    cuts = rows.filter(is_new).sample(fraction=1, shuffle=True, seed=seed).unique(group, keep="first").sort(group)
    history = panel.join(cuts.select(group, cut=time), on=group).filter(pl.col(time) <= pl.col("cut")).drop("cut")
    related = {} if facts is None else {"related": [facts]}

    def ours():
        model = noron.train(panel.filter(~is_new), target, group=group, time=time, ahead=1, **related)
        return model.predict(history, **related).sort(group)

    found, our_time = timed(ours)
    theirs, their_time = timed(lambda: catboost(rows.filter(~is_new).drop(group), cuts, "next"))
    truth = cuts["next"].to_numpy()
    own, rival, last = (
        np.sqrt(np.mean((np.asarray(each) - truth) ** 2))
        for each in (found[f"{target}_predicted"], theirs, cuts[target])
    )
    covered = np.mean((found[f"{target}_low"].to_numpy() <= truth) & (truth <= found[f"{target}_high"].to_numpy()))
    return own, rival, last, covered, our_time.cpu, their_time.cpu


def synthetic_panel(kind, seed=0):
    """Levels that wander, with a shock that is seen a period early; or shops with a season and noisy counts."""
    random, groups, periods = np.random.default_rng(seed), 800, 9
    level = random.normal(0, 1, (groups, 1)) + random.normal(0, 0.25, (groups, periods)).cumsum(axis=1)
    signal = random.gamma(1, 1, (groups, periods))
    if kind == "students":
        values = np.clip(6.5 + level - 0.8 * np.roll(signal > 2, 1, axis=1) + random.normal(0, 0.5, level.shape), 0, 10)
    else:
        values = random.poisson(np.exp(2.5 + 0.5 * level + 0.4 * np.sin(np.arange(periods) * np.pi / 2)))
    columns = {"id": np.repeat(np.arange(groups), periods), "period": np.tile(np.arange(periods), groups)}
    panel = pl.DataFrame(columns | {"signal": signal.ravel().round(2), "value": values.ravel().round(1).astype(float)})
    return panel.filter(random.random(panel.height) > 0.08)


def day_60(seed=0):
    """Log loss of OULAD's final result, for new students, from the four tables as they stood on day 60."""
    info, results, assessments = map(read, ["oulad_studentInfo", "oulad_studentAssessment", "oulad_assessments"])
    left = pl.col("date_unregistration")
    registrations = read("oulad_studentRegistration").with_columns(pl.when(left <= 60).then(left))
    results = results.filter(pl.col("date_submitted") <= 60)
    score, late = pl.col("score"), pl.col("date_submitted") - pl.col("date")
    sums = {"count": pl.len(), "mean": score.mean(), "least": score.min(), "most": score.max(), "late": late.mean()}
    sums |= {"last": score.sort_by("date_submitted").last(), "banked": pl.col("is_banked").mean()}
    sums |= {"weighted": (score * pl.col("weight")).sum(), "latest": pl.col("date_submitted").max()}
    by_hand = info.join(registrations, on=ENROLMENT).join(
        results.join(assessments, on="id_assessment").group_by(ENROLMENT).agg(**sums), on=ENROLMENT, how="left"
    )
    is_new = pl.col("id_student").hash(seed) % 4 == 0
    related, by_hand = [results, assessments, registrations], by_hand.sort(ENROLMENT)

    def ours():
        model = noron.train(info.filter(~is_new), "final_result", related=related)
        found = model.predict(info.filter(is_new).sort(ENROLMENT), related=related)
        return found.select(f"final_result_probability_{label}" for label in labels).to_numpy()

    labels, test = info["final_result"].unique().sort(), by_hand.filter(is_new)
    own, our_time = timed(ours)
    train = by_hand.filter(~is_new).drop("id_student")
    theirs, their_time = timed(lambda: catboost(train, test, "final_result", classes=True))
    truth = np.arange(test.height), labels.search_sorted(test["final_result"]).to_numpy()
    return *(-np.log(each[truth]).mean() for each in (own, theirs)), our_time.cpu, their_time.cpu


def accuracy():
    terms, students = read("midfield_term").cast({"cip6": pl.String}), read("midfield_student").drop("institution")
    students = students.cast({"home_zip": pl.String, "high_school": pl.String})
    panels = {
        "MIDFIELD, next GPA": (terms, "mcid", "term", "gpa_term"),
        "the same, with the students' table": (terms, "mcid", "term", "gpa_term", students),
        "MIDFIELD, next hours": (terms, "mcid", "term", "hours_term"),
        "synthetic students": (synthetic_panel("students"), "id", "period", "value"),
        "synthetic shops": (synthetic_panel("shops"), "id", "period", "value"),
    }
    rows, met = [], True
    for name, panel in panels.items():
        own, rival, last, covered, ours, theirs = np.mean([next_period(*panel, seed=seed) for seed in range(3)], axis=0)
        rows.append(
            [
                name,
                *(f"{each:.3f}" for each in (own, rival, last, own / rival)),
                f"{covered:.0%}",
                f"{theirs / ours:.1f}",
            ]
        )
        met &= own <= 0.99 * rival
    print_table(["RMSE", "noron", "CatBoost", "last value", "ratio", "covered", "their CPU over ours"], rows)
    own, rival, ours, theirs = day_60()
    print(f"OULAD on day 60, log loss: noron {own:.4f} in {ours:.0f} CPU seconds, CatBoost {rival:.4f} in {theirs:.0f}")
    return met and own <= 1.005 * rival


def by_hand(students, marks):
    """What ``assemble`` derives for each student, as an analyst would write it."""
    terms = pl.read_csv(marks).pivot("Subject", index=["Student", "Term"], values="Mark", aggregate_function="mean")
    terms = terms.lazy().with_columns(
        mean=pl.mean_horizontal(SUBJECTS), low=pl.min_horizontal(SUBJECTS), high=pl.max_horizontal(SUBJECTS)
    )
    term = pl.col("mean")
    past = {"second": term.shift(1).last(), "third": term.shift(2).last(), "change": term.diff().last()}
    past |= {
        "least": pl.col("low").min(),
        "most": pl.col("high").max(),
        "spread": term.std(),
    }
    past |= {"smoothed": term.ewm_mean(alpha=0.4).last(), "terms": pl.len()}
    each = pl.col("mean", *SUBJECTS)
    summary = (
        terms.sort("Student", "Term").group_by("Student").agg(each.last(), each.mean().name.suffix(" so far"), **past)
    )
    return pl.scan_csv(students).join(summary, on="Student", how="left").collect()


def speed(count=62_500, terms=8):
    random = np.random.default_rng(0)
    students = pl.DataFrame(
        {"Student": [f"S{number:06d}" for number in range(count)], "Sex": random.choice(["F", "M"], count)}
    )
    marks = students.select("Student").join(pl.DataFrame({"Term": range(1, terms + 1)}), how="cross")
    marks = marks.join(pl.DataFrame({"Subject": SUBJECTS}), how="cross")
    ability = np.repeat(random.normal(6.5, 1, count), terms * len(SUBJECTS))
    marks = marks.with_columns(Mark=(ability + random.normal(0, 1, marks.height)).round(1))
    model = noron.train(students.head(300), "Mark", related=marks.head(300 * terms * len(SUBJECTS)), ahead=1)
    with tempfile.TemporaryDirectory() as folder:
        students.write_csv(first := Path(folder, "students.csv"))
        marks.sort("Term", "Subject", maintain_order=True).write_csv(second := Path(folder, "marks.csv"))
        runs = [
            (timed(lambda: model.assemble(first, related=second))[1], timed(lambda: by_hand(first, second))[1])
            for _ in range(3)
        ]
    ours, theirs = np.median([[each.cpu for each in run] for run in runs], axis=0)
    print(f"{marks.height:,} marks in CPU seconds: noron {ours:.2f}, by hand {theirs:.2f}, {ours / theirs:.2f} times")
    return ours <= 2 * theirs


if __name__ == "__main__":
    print(describe_setup(["noron", "polars"]))
    chosen = [each for each in (accuracy, speed) if each.__name__ in sys.argv[1:] or not sys.argv[1:]]
    sys.exit(not all([each() for each in chosen]))  # noqa: C419  A missed target must not cut the run short.
