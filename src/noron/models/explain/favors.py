"""Which values favour one outcome over another, as in SQL Server's Neural Network Viewer."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl

from noron.arrays import Floats
from noron.errors import NoronError
from noron.models.explain.outcomes import outcome_pair
from noron.models.explain.population import spread
from noron.models.explain.subject import Setting, Subject
from noron.models.explain.values import ranges_of, read_cell
from noron.options import Progress

_LEAST = 1e-6  # A probability counts as at least this, or its logarithm would have no bound.


def favors(
    subject: Subject, a: object, b: object, given: Mapping[str, Any] | None, progress: Progress | None
) -> pl.DataFrame:
    """Compare each value's probabilities of two outcomes with their shares among all rows of the ``given`` kind."""
    if not isinstance(given, Mapping | None):
        raise NoronError("explain.given-not-a-dict", given=given)
    pair, target = outcome_pair(subject, a, b), subject.target
    fixed = {(place := subject.place(name)): _fixed(subject, place, value) for name, value in (given or {}).items()}
    found = [(label, setting) for label, setting in _listed(subject) if setting.place not in fixed]
    settings = [setting for _, setting in found]
    rows = subject.typical_rows(uses=len(settings), most=512)
    typical = subject.answers(rows).mean(axis=0)

    def chances(answers: Floats) -> Floats:
        if target.labels:  # The synthetic rows' classes are reweighted to their shares in training.
            weighted = np.maximum(answers.mean(axis=-2, keepdims=True), _LEAST) * target.guess()
            weighted /= np.maximum(typical, _LEAST)
            answers = weighted / weighted.sum(axis=-1, keepdims=True)
        return np.array([outcome.probability(answers).mean(axis=-1) for outcome in pair]).clip(_LEAST, 1)

    for place, setting in fixed.items():
        rows[place] = np.random.default_rng(place).permutation(spread(setting.cells, setting.shares, rows.shape[1]))
    probabilities = chances(subject.with_each(rows, settings, progress))
    lifts = probabilities / chances(subject.answers(rows))[:, None]
    scores = signed_scores(lifts[0], lifts[1])
    words = {
        "column": [subject.columns[setting.place].name for setting in settings],
        "value": [label for label, _ in found],
        "favors": [pair[score < 0].label for score in scores.tolist()],
    }
    names = "score", "probability_a", "probability_b", "lift_a", "lift_b"
    numbers = dict(zip(names, (np.abs(scores), *probabilities, *lifts), strict=True))
    frame = pl.DataFrame(words | numbers, schema_overrides=dict.fromkeys(words, pl.String))
    return frame.sort("score", descending=True, maintain_order=True)


def conditions(subject: Subject) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for label, setting in _listed(subject):
        found.setdefault(subject.names[setting.place], []).append(label)
    return found


def _listed(subject: Subject) -> list[tuple[str, Setting]]:
    small = subject.description.small_groups()
    return [
        (label, setting)
        for place, source in enumerate(subject.columns)
        for label, setting in ranges_of(subject, place)
        if round(source.unthinned.positions(setting.cells)[0]) not in small[source.name]
    ]


def _fixed(subject: Subject, place: int, value: object) -> Setting:
    """Find a range by its name, or else read one value."""
    named = (setting for label, setting in ranges_of(subject, place) if label == value)
    return next(named, None) or Setting(place, np.array([read_cell(subject, place, value)], float), np.ones(1))


def signed_scores(lift_a: Floats, lift_b: Floats) -> Floats:
    """Return the log ratios of the lifts, scaled so that the strongest is 100 (for A) or -100 (for B)."""
    leanings: Floats = np.log(lift_a / lift_b)
    return leanings / (float(np.abs(leanings).max(initial=0)) or 1.0) * 100
