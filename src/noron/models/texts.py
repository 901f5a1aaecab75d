"""Learning what each column of free text says of the targets, without flattering the score.

A text's own answer is in the model that reads it, so the networks must not be trained or scored on that reading. They
are given each text as read by a model of other rows (cross-fitting), which is how new texts will look to them.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import msgspec
import numpy as np
import polars as pl

from noron.arrays import Flags, Floats, Integers
from noron.messages import say
from noron.models.columns.classes import Classes
from noron.models.columns.inputs import places_by_column
from noron.models.columns.lexicon import PENALTIES, Lexicon, fit_lexicons
from noron.models.columns.targets import Target
from noron.models.columns.text import MOST_SCORES, Scale, TextInput
from noron.models.dataset import Dataset, TrainingSpec
from noron.options import Progress

_FOLDS, _ENOUGH_TO_CHOOSE = 6, 2000  # So many held-out rows are plenty for choosing a penalty.
_MOST_CLASSES = 64
_BANDS = "lowest", "low", "high", "highest"


@dataclass(frozen=True)
class _Corpus:
    """One column's texts in the training rows, with the outputs that are ``wanted`` of them."""

    texts: pl.Series
    wanted: Floats
    weights: Floats
    people: Integers

    @classmethod
    def of(cls, source: TextInput, spec: TrainingSpec) -> "_Corpus":
        texts = spec.table.column(source.name, source.style).values.filter(spec.rows)
        wanted = np.hstack([_wanted(target, target.read(spec.table)[spec.rows.to_numpy()]) for target in spec.targets])
        return cls(texts, wanted, np.ones(len(texts)) if spec.weights is None else spec.weights, spec.people)

    @property
    def is_written(self) -> Flags:
        return self.texts.is_not_null().to_numpy()

    def fit(self, marked: Flags, *penalties: float) -> Iterator[Lexicon]:
        rows = np.flatnonzero(marked & self.is_written)
        return fit_lexicons(self.texts[rows], self.wanted[rows], self.weights[rows], self.people[rows], penalties)


def with_texts(spec: TrainingSpec, progress: Progress | None) -> TrainingSpec:
    """Fit each column of free text to all the rows, for the saved model to read new texts by."""
    inputs = [_fitted(each, spec, progress) if isinstance(each, TextInput) else each for each in spec.inputs]
    return replace(spec, inputs=inputs)


def cross_fitted(data: Dataset, spec: TrainingSpec, progress: Progress | None, unseen: Flags | None = None) -> Dataset:
    """Read each text by a model that met none of its group, nor any of the ``unseen`` rows."""
    cells: dict[str, Floats] = {}
    for source in (each for each in data.inputs if isinstance(each, TextInput)):
        corpus, folds = _Corpus.of(source, spec), _dealt(data.groups)
        seen, scores = np.ones(len(folds), bool) if unseen is None else ~unseen, np.zeros(corpus.wanted.shape)
        folds[~seen] = -1
        for fold in np.unique(folds):
            _allow_stop(progress)
            lexicon = next(corpus.fit(seen & (folds != fold), source.penalty))
            scores[folds == fold] = lexicon.scores(corpus.texts.filter(folds == fold))
        cells[source.name] = source.cells_of(scores, ~corpus.is_written)
    if not cells:
        return data
    by_place = {place: cells[name] for name in cells for place in places_by_column(data.inputs)[name]}
    positions = data.positions.copy()
    for place, own in by_place.items():
        positions[:, place] = data.inputs[place].positions(own)
    return replace(data, positions=positions, read=lambda at: by_place[at] if at in by_place else data.read(at))


def _fitted(source: TextInput, spec: TrainingSpec, progress: Progress | None) -> TextInput:
    """Choose the penalty on held-out rows, whose scores also set the leanings and the scales."""
    corpus, folds = _Corpus.of(source, spec), _dealt(spec.people)
    rows, by_fold = list[int](), []
    for fold in range(_FOLDS):
        _allow_stop(progress)
        if len(rows) < _ENOUGH_TO_CHOOSE:
            own = np.flatnonzero((folds == fold) & corpus.is_written)[: 2 * _ENOUGH_TO_CHOOSE]
            by_fold.append([each.scores(corpus.texts[own]) for each in corpus.fit(folds != fold, *PENALTIES)])
            rows += own.tolist()
    by_penalty = np.concatenate(by_fold, axis=1)
    best = int(np.argmax([_explained(each, corpus.wanted[rows], corpus.weights[rows]) for each in by_penalty]))
    scores, lexicon = by_penalty[best], next(corpus.fit(corpus.is_written, PENALTIES[best]))
    labels, cuts = _leanings(spec.targets[0], scores)
    source = msgspec.structs.replace(source, keys=labels, labels=labels, cuts=cuts)
    leanings = source.leanings(scores)
    shares = (np.bincount(leanings, minlength=len(labels)) / len(rows) * (1 - source.blanks)).tolist()
    scales = tuple(Scale.of_each(scores[:, :MOST_SCORES], leanings, len(labels)))
    return msgspec.structs.replace(source, shares=shares, lexicon=lexicon, penalty=PENALTIES[best], scales=scales)


def _allow_stop(progress: Progress | None) -> None:
    if progress:
        progress(0.0)


def _dealt(groups: Integers) -> Integers:
    _, group_of = np.unique(groups, return_inverse=True)
    return np.random.default_rng(0).permutation(group_of.max() + 1)[group_of] % _FOLDS  # type: ignore[no-any-return]


def _scored_classes(target: Classes) -> list[int]:
    """Return the places of the classes that get a score, commonest first. Of two, one is enough."""
    places = target.large if target.large[1:] else [*range(len(target.labels))]
    return places[1:] if len(places) == 2 else places[:_MOST_CLASSES]


def _wanted(target: Target, truth: Floats) -> Floats:
    """Return a target's outputs. A row without an answer is taken to have the usual one."""
    if not isinstance(target, Classes):
        return np.nan_to_num(target.encode(truth)).astype(float)
    places = _scored_classes(target)
    return np.where(np.isnan(truth)[:, None], target.guess()[places], truth[:, None] == places)


def _explained(scores: Floats, wanted: Floats, weights: Floats) -> float:
    """Return how much of the outputs' variance the scores account for. Their scale is for the networks to find."""
    scores, wanted = (each - np.average(each, axis=0, weights=weights) for each in (scores, wanted))
    return float((np.maximum(weights @ (scores * wanted), 0) ** 2 / (weights @ scores**2 + 1e-12)).sum())


def _leanings(target: Target, scores: Floats) -> tuple[list[str], tuple[float, ...] | None]:
    """Name a leaning for each class; or if there is one score, for each quarter of its range, with the cuts."""
    places = _scored_classes(target) if isinstance(target, Classes) else []
    outcomes = [target.discreet().labels[place] for place in places]
    if outcomes[1:]:
        return [say("text.like", outcome=outcome) for outcome in outcomes], None
    codes = (f"text.{'chance' if outcomes else 'amount'}.{band}" for band in _BANDS)
    cuts = np.quantile(scores[:, 0], np.arange(1, len(_BANDS)) / len(_BANDS)).round(4)
    return [say(code, outcome=outcomes[0] if outcomes else target.name) for code in codes], tuple(cuts.tolist())
