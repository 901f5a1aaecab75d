"""The perceptron."""

import warnings
from dataclasses import dataclass

from sklearn.exceptions import ConvergenceWarning

from noron.arrays import Flags, Floats
from noron.estimators import checks
from noron.estimators.docstrings import inherit_docs
from noron.estimators.saving import require
from noron.estimators.single_layer import OPTIONS, Code, SingleLayer
from noron.networks.perceptron import THRESHOLDS, PerceptronRule
from noron.options import NOT_NEGATIVE, POSITIVE

_OPTIONS = OPTIONS | {
    "variant": checks.one_of(THRESHOLDS),
    "eta0": POSITIVE,
    "power_t": NOT_NEGATIVE,
    "pocket": checks.FLAG,
}


@inherit_docs
@dataclass(kw_only=True, eq=False, repr=False)
class Perceptron(SingleLayer):
    """One layer of threshold neurons, corrected after each mistake until an epoch has none (Rosenblatt, 1958).

    Parameters
    ----------
    variant : {"step", "sign"}, default="step"
        A "step" neuron answers 1 if its net input is 0 or more, else 0. A "sign" neuron answers +1 if it is above 0,
        else -1. After a mistake both add the rate times the sample, or take it away.
    eta0 : float, default=1.0
        The learning rate.
    power_t : float, default=0.0
        The k-th sample presented moves the weights at the rate ``eta0 / k**power_t``.
    pocket : bool, default=True
        If ``max_iter`` epochs do not separate the classes, keep the best weights met rather than the last.

    Attributes
    ----------
    separated_ : bool
        Whether the last epoch had no mistake.
    mistakes_ : list of int
        How many samples moved the weights in each epoch.

    Examples
    --------
    >>> from noron import Perceptron
    >>> gate = Perceptron(shuffle=False).fit([[0, 0], [0, 1], [1, 0], [1, 1]], [0, 0, 0, 1])
    >>> gate.stop_reason_
    'Stopped after 6 epochs: the classes are separated.'
    >>> gate.predict([[1, 1], [1, 0]]).tolist()
    [1, 0]
    """

    variant: str = "step"
    eta0: float = 1.0
    power_t: float = 0.0
    pocket: bool = True

    def _check_options(self) -> None:
        checks.check_options(self, _OPTIONS)

    def _check_state(self) -> None:
        super()._check_state()
        require(self._rule.variant in THRESHOLDS)

    def _fires(self, nets: Floats) -> Flags:
        return self._rule.fires(nets)

    def _train(self, start: Floats, X: Floats, targets: Flags, code: Code, *, seen: int, incremental: bool) -> Floats:
        self._rule: PerceptronRule = PerceptronRule(
            variant=self.variant,
            rate=self.eta0,
            power=self.power_t,
            bias=self.fit_intercept,
            compete=code.kind == "one_per_class",
            pocket=self.pocket and not incremental,  # The best weights for one batch say little of the rest.
        )
        epochs = 1 if incremental else int(self.max_iter)
        outcome = self._rule.train(start, X, targets, epochs=epochs, rng=self._shuffler(), seen=seen)
        self.separated_, self.stop_reason_ = outcome.separated, outcome.reason
        self.mistakes_, self.n_iter_ = outcome.mistakes, len(outcome.mistakes)
        if not (outcome.separated or incremental):
            warnings.warn(outcome.reason, ConvergenceWarning, stacklevel=4)
        return outcome.weights
