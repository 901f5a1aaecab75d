import numpy as np
import polars as pl
import pytest
from scipy.stats import norm
from sklearn import metrics

from noron.dmx.queries import procedures


def values(rows):
    return dict(zip(rows["Measure"], rows["Value"], strict=True))


@pytest.mark.parametrize(
    ("model", "target", "cases", "where"),
    [
        ("Net", "Result", 2, "IsTestCase()"),
        ("Ours", "Result", 1, "IsTrainingCase()"),
        ("Line", "Result", 7, "Absences < 12"),
        ("Kinds", "Grade", 3, "Grade IS NOT NULL"),
    ],
)
def test_accuracy_of_states_agrees_with_a_count_of_the_predictions(ask, training, model, target, cases, where):
    truth, predicted, best, own = (
        ask(
            f"SELECT t.{target}, {target}, PredictProbability({target}), PredictProbability({target}, "
            f"t.{target}) FROM {model} "
            f"NATURAL PREDICTION JOIN (SELECT * FROM Pupils.CASES WHERE {where}) AS t"
        )
        .to_dict()
        .values()
    )
    learned = training.filter(pl.col("Absences") < 12 if model == "Line" else True)[target]
    shares, state = np.array([(learned == each).sum() / len(learned) for each in truth]), truth[0]
    likelihood = {
        "Log Score": own.log().mean(),
        "Lift": np.log(own.to_numpy() / shares).mean(),
        "Root Mean Square Error": metrics.root_mean_squared_error(np.ones(len(own)), own),
    }
    counts = metrics.confusion_matrix(truth == state, (predicted == state) & (best > 0.8)).ravel()

    plain = ask(f"CALL SystemGetAccuracyResults(Pupils, {model}, {cases}, '{target}', NULL)")
    named = ask(f"CALL SystemGetAccuracyResults(Pupils, {model}, {cases}, '{target}', '{state}', 0.8)")

    assert values(plain) == pytest.approx(
        {"Pass": (truth == predicted).sum(), "Fail": (truth != predicted).sum()} | likelihood
    )
    names = "True Negative", "False Positive", "False Negative", "True Positive"
    assert values(named) == pytest.approx(dict(zip(names, counts, strict=True)) | likelihood)
    assert named.row(0)[:6] == (model, target, state, 0, len(truth), "Classification")


def test_accuracy_of_a_quantity_is_given_for_every_model_that_predicts_it(ask):
    rows = ask("CALL SystemGetAccuracyResults(Pupils, 2, 'mark')")

    assert rows["ModelName"].to_list() == ["Net"] * 3 + ["Ours"] * 3
    for (model,), own in rows.group_by("ModelName"):
        truth, predicted, spread = (
            ask(
                f"SELECT t.Mark, Mark, PredictStdev(Mark) FROM {model} "
                "NATURAL PREDICTION JOIN (SELECT * FROM Pupils.CASES WHERE IsTestCase()) AS t"
            )
            .to_numpy()
            .T
        )
        assert values(own) == pytest.approx(
            {
                "Root Mean Square Error": metrics.root_mean_squared_error(truth, predicted),
                "Mean Absolute Error": metrics.mean_absolute_error(truth, predicted),
                "Log Score": norm.logpdf(truth, predicted, spread).mean(),
            }
        )


@pytest.mark.parametrize("model", ["Line", "Ours"])
def test_each_fold_is_scored_by_a_model_that_never_saw_it(ask, training, monkeypatch, model):
    fits, fit = [], procedures.fit

    def watched(definition, structure, rows, progress):
        fits.append((rows["Id"], fit(definition, structure, rows, progress)))
        return fits[-1][1]

    monkeypatch.setattr(procedures, "fit", watched)
    cases = training.filter(pl.col("Absences") < 12 if model == "Line" else True)

    rows = ask(f"CALL SystemGetCrossValidationResults(Pupils, {model}, 2, 0, 'Result')").filter(Measure="Pass")

    assert rows["PartitionIndex"].to_list() == [1, 2]
    assert sorted(pl.concat(seen for seen, _ in fits)) == cases["Id"].to_list()
    for (seen, trained), size, passes in zip(fits, rows["PartitionSize"], rows["Value"], strict=True):
        fold = cases.filter(~pl.col("Id").is_in(seen.to_list()))
        chances = trained.raw_outputs(fold)[[each.name for each in trained.description.targets].index("Result")]
        predicted = np.array(trained.description.marginals["Result"].labels)[chances[:, :-1].argmax(axis=1)]
        assert (size, passes) == (len(fold), (predicted == fold["Result"].to_numpy()).sum())


def test_folds_are_even_within_the_cap_and_repeat(ask):
    query = "CALL SystemGetCrossValidationResults(Pupils, Line, 3, 50, 'Result', 'Fail')"

    rows = ask(query)

    assert rows.filter(Measure="Lift")["PartitionSize"].to_list() == [17, 17, 16]
    assert rows.equals(ask(query))
