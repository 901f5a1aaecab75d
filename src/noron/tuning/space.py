"""Which networks are worth trying, and which to try next."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
import optuna

from noron.models.columns.inputs import spelled_out
from noron.models.dataset import Dataset
from noron.tuning.trials import Hyperparameters, Trial

_MEMBER: Hyperparameters = {
    "solver": "muon",
    "hidden": [64, 64],
    "activation": "relu",
    "dropout": 0.0,
    "length": 2.0,
    "stops": True,
    "values": 4,
    "steps": 3.0,
    "spikes": 0.0,
    "sparsity": 0.2,
    "rate": 0.011,
    "decay": 0.2,
}
# Good guesses that differ from the default and from each other. The quick come first, for the sake of long tables.
_PORTFOLIO: list[Hyperparameters] = [
    {"hidden": [32] * 4, "activation": "silu", "length": 3.0, "values": 3, "steps": 2.0, "sparsity": 0.3, "decay": 0.4},
    {"solver": "adam", "hidden": [96, 96], "dropout": 0.4, "length": 3.0, "sparsity": 0.8, "rate": 0.006},
    {"hidden": [64] * 3, "activation": "silu", "length": 3.0, "steps": 0.5, "sparsity": 0.0, "stops": False},
    {"dropout": 0.3, "steps": 4.0, "sparsity": 0.6, "rate": 0.02, "decay": 0.3},
    {"hidden": [64] * 3, "dropout": 0.1, "values": 6, "stops": False},
    {"solver": "adam", "hidden": [128, 128], "dropout": 0.2, "values": 8, "spikes": 0.5, "rate": 0.006, "stops": False},
    {"hidden": [128] * 3, "dropout": 0.1, "steps": 1.0, "sparsity": 0.05, "decay": 0.5, "stops": False},
]
_MEMBER_SOLVERS = ["muon", "adam"]
_SOLVED_UNITS = 8  # In the first guesses.
# A least-squares step costs the number of errors times the square of the number of weights.
_MOST_SOLVED_WEIGHTS, _MOST_SOLVED_ERRORS = 300, 20_000
_BAYES_EPOCHS = 60  # It has no validation rows to stop it.
_LEAST_GUIDES, _LEAST_LAG, _REDRAWS = 6, 4, 10


def heeded(number: int) -> int:
    """Return how many of the first trials guide this one.

    Never the latest, which may still be running: so the trials are the same however many run at once.
    """
    count = min(number - _LEAST_LAG, number * 3 // 4)
    return count if count >= _LEAST_GUIDES else 0


@dataclass(frozen=True)
class Space:
    """The least-squares trainers get one layer of at most ``solvable_units``, and are left out if that is under 2."""

    solvable_units: int

    @classmethod
    def of(cls, data: Dataset) -> "Space":
        inputs = spelled_out(data.inputs, [vector[:1] for vector in data.cells]).shape[1]
        outputs = data.targets[0].head.units
        if len(data.truth) * outputs > _MOST_SOLVED_ERRORS:
            return cls(0)
        return cls((_MOST_SOLVED_WEIGHTS - outputs) // (inputs + 1 + outputs))

    @property
    def portfolio(self) -> list[Hyperparameters]:
        units = min(self.solvable_units, _SOLVED_UNITS)
        return [_MEMBER | guess for guess in _PORTFOLIO] + [
            _solved(solver, units, "tansig") for solver in self._solvers[len(_MEMBER_SOLVERS) :]
        ]

    @property
    def _solvers(self) -> list[str]:
        return _MEMBER_SOLVERS + (["bayes", "lm"] if self.solvable_units >= 2 else [])

    def propose(self, guides: list[Trial], taken: list[Hyperparameters], seed: int) -> Hyperparameters:
        """Return settings to follow those ``taken``, of which the default is first.

        After the portfolio, they come from a tree-structured Parzen estimator (Bergstra et al., 2011).
        """
        if len(taken) <= len(portfolio := self.portfolio):
            return portfolio[len(taken) - 1]
        own_seed = int(np.random.default_rng([seed, len(taken)]).integers(2**32))
        sampler = optuna.samplers.TPESampler(n_startup_trials=_LEAST_GUIDES - 1, multivariate=False, seed=own_seed)
        with _quietly():
            study = optuna.create_study(sampler=sampler)
        study.add_trials(self._replayed(trial) for trial in guides if trial.settings)
        for _ in range(_REDRAWS):
            if (settings := self._draw(study.ask())) not in taken:
                break
        return settings

    def _draw(self, trial: optuna.trial.BaseTrial) -> Hyperparameters:
        if (solver := str(trial.suggest_categorical("solver", self._solvers))) not in _MEMBER_SOLVERS:
            units = trial.suggest_int("solved units", 2, self.solvable_units, log=True)
            return _solved(solver, units, trial.suggest_categorical("solved activation", ["tansig", "silu"]))

        def number(name: str, low: float, high: float, log: bool = False) -> Hyperparameters:
            return {name: float(f"{round(trial.suggest_float(name, low, high, log=log), 4):.2g}")}

        units = 16 * trial.suggest_int("sixteens", 1, 16, log=True)
        return {
            "solver": solver,
            "hidden": [units] * trial.suggest_int("layers", 1, 4),
            "activation": trial.suggest_categorical("activation", ["relu", "silu"]),
            **number("dropout", 0, 0.5),
            **number("length", 0.25, 8, log=True),
            "stops": trial.suggest_categorical("stops", [True, False]),
            "values": trial.suggest_int("values", 2, 8),
            **number("steps", 0.25, 10, log=True),
            **number("spikes", 0, 1),
            **number("sparsity", 0, 1),
            **number("rate", 0.002, 0.025, log=True),
            **number("decay", 0.02, 1, log=True),
        }

    def _replayed(self, trial: Trial) -> optuna.trial.FrozenTrial:
        """Put a trial in Optuna's terms. One that did not finish counts as the worst, to steer the search away."""
        settings, hidden = trial.settings, trial.settings["hidden"]
        draws = settings | {"sixteens": hidden[0] // 16, "layers": len(hidden)}
        draws |= {"solved units": hidden[0], "solved activation": settings["activation"]}
        self._draw(replay := optuna.trial.FixedTrial(draws))
        value = math.inf if trial.score is None else trial.paired or trial.score
        return optuna.trial.create_trial(params=replay.params, distributions=replay.distributions, value=value)


def _solved(solver: str, units: int, activation: object) -> Hyperparameters:
    settings = {"solver": solver, "hidden": [units], "activation": activation}
    return settings | ({"epochs": _BAYES_EPOCHS} if solver == "bayes" else {})


@contextmanager
def _quietly() -> Iterator[None]:
    theirs = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    try:
        yield
    finally:
        optuna.logging.set_verbosity(theirs)
