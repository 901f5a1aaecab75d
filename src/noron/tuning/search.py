"""A finished search, as a table and in words."""

from dataclasses import dataclass
from typing import Any

import msgspec
import polars as pl

from noron.messages import Message, counted, figure, joined, plain, say, term
from noron.models import TableModel
from noron.models.columns.quantity import amount
from noron.models.columns.targets import Target
from noron.models.summary import aligned, bullets, wrapped
from noron.models.validation.metrics import Scores
from noron.models.wording import in_current_language
from noron.tuning.choice import Choice
from noron.tuning.trials import Hyperparameters, Trial, is_plain, loss, ranked

_COLUMNS = {
    "trial": pl.Int64,
    "solver": pl.String,
    "hidden": pl.String,
    "activation": pl.String,
    **dict.fromkeys(["dropout", "length"], pl.Float64),
    "stops": pl.Boolean,
    "values": pl.Int64,
    **dict.fromkeys(["steps", "spikes", "sparsity", "rate", "decay", "share"], pl.Float64),
    "score": pl.Float64,
    "seconds": pl.Float64,
    "status": pl.String,
    "note": pl.String,
}


@dataclass(frozen=True, eq=False)
class Search:
    """Made by ``noron.tune``. Print it for the trials, what they gained, and the model's scores.

    Attributes
    ----------
    model
        The blend, trained on all the rows. Its scores are from rows that the search never saw.
    trials
        In the order of their numbers. Their scores are from the ``rows`` that were searched.
    choice
        The trials that the model is made of, their shares, and their score together on those rows.
    committee_scores
        Those of the default committee, on the same rows as the model's.
    """

    model: TableModel
    trials: list[Trial]
    choice: Choice
    rows: int
    committee_scores: Scores
    seconds: float

    @property
    def winner(self) -> Trial:
        """The best trial that the model is made of."""
        return ranked(self.choice.trials)[0]

    @property
    def shares(self) -> dict[int, float]:
        """Each trial's share of the model, by its number, if it has any."""
        return {trial.number: share for trial, share in zip(self.choice.trials, self.choice.shares, strict=True)}

    @property
    def measure(self) -> str:
        """The name of the trials' score, of which less is better."""
        return self.model.target().measure

    @property
    def verdict(self) -> Message:
        """What the search gained, in words."""
        target = self.model.target()
        if self.choice.is_default:
            rivalled = any(trial.score is not None for trial in self.trials[1:])
            return Message("tuning.unbeaten" if rivalled else "tuning.unrivalled")
        own, rival = loss(self.model.scores[0].network), loss(self.committee_scores.network)
        losses = {"found": self.choice.score, "default": self.trials[0].score, "own": own, "rival": rival}
        return Message(
            "tuning.lead-held" if own < rival else "tuning.lead-lost",
            chosen=Message("tuning.blend", numbers=", ".join(map(str, self.shares)))
            if len(self.shares) > 1
            else Message("tuning.trial", number=self.winner.number),
            measure=_word(self.measure),
            rows=counted(self.committee_scores.rows, "row"),
            **{name: figure(_written(each, target)) for name, each in losses.items()},
        )

    def table(self) -> pl.DataFrame:
        """Return a row for each trial, best first."""
        return pl.DataFrame(
            [_row(trial) | {"share": self.shares.get(trial.number, 0.0)} for trial in ranked(self.trials)], _COLUMNS
        )

    def to_dict(self) -> dict[str, Any]:
        """Return what printing the search says, as plain data."""
        found = {"measure": self.measure, "trials": self.trials, "winner": self.winner.number, "verdict": self.verdict}
        rest = {
            "shares": [self.shares.get(trial.number, 0.0) for trial in self.trials],
            "committee_scores": self.committee_scores,
            "seconds": round(self.seconds, 1),
        }
        return self.model.to_dict() | plain(found | rest)

    def __repr__(self) -> str:
        trials, target = ranked(self.trials), self.model.target()
        heading = Message("tuning.ranking", trials=counted(len(trials), "trial"), rows=self.rows)
        described = ["trial", "solver", "hidden", "activation", "dropout", "length"]
        rows = [
            [
                *(_cell(_row(trial).get(name, "-")) for name in described),
                _outcome(trial, target),
                figure(trial.seconds, ".1f"),
                f"{self.shares[trial.number]:.0%}" if trial.number in self.shares else "-",
            ]
            for trial in trials
        ]
        notes = bullets([_about(trial, trial.note) for trial in trials if trial.note])
        lines = [
            wrapped(heading),
            *aligned([[*map(_word, [*described, self.measure, "seconds", "share"])], *rows]),
            *notes,
        ]
        lines += ["", wrapped(self.verdict)]
        if is_plain(self.winner.settings):
            lines.append(say("tuning.options", options=_as_options(self.winner.settings)))
        return "\n".join([*lines, "", repr(in_current_language(self.model))])


def describe_trial(trial: Trial, target: Target) -> str:
    measure = [] if trial.score is None else [_word(target.measure), " "]
    settings = joined(
        ", ", (joined(" ", [_word(name), _cell(each)]) for name, each in _as_typed(trial.settings).items())
    )
    return _about(
        trial, joined("", [*measure, _outcome(trial, target), " (", settings or Message("tuning.the-committee"), ")"])
    )


def _about(trial: Trial, words: str) -> Message:
    return Message("tuning.about-trial", number=trial.number, words=words)


def _word(english: str) -> str:
    return term("tuning.word.", english)


def _cell(value: object) -> str:
    return figure(value) if isinstance(value, float) else _word(str(value))


def _row(trial: Trial) -> dict[str, Any]:
    settings = _as_typed(trial.settings) or {"solver": "committee"}
    return {"trial": trial.number} | settings | msgspec.structs.asdict(trial)


def _as_typed(settings: Hyperparameters) -> Hyperparameters:
    return {name: ",".join(map(str, value)) if name == "hidden" else value for name, value in settings.items()}


def _as_options(settings: Hyperparameters) -> str:
    return " ".join(f"--{name} {value}" for name, value in _as_typed(settings).items())


def _outcome(trial: Trial, target: Target) -> str:
    return _word(trial.status) if trial.score is None else _written(trial.score, target)


def _written(score: float | None, target: Target) -> str:
    assert score is not None
    return amount(score, target.unit / 100)
