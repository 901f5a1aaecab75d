"""What either recogniser says of some inks."""

from collections.abc import Iterable
from dataclasses import dataclass

from noron.arrays import Flags, Floats, Integers

UNSURE = "?"  # Stands in a text for an answer that is not sure.


def is_digit(symbol: str) -> bool:
    return len(symbol) == 1 and symbol in "0123456789"


def knows_symbols(symbols: Iterable[str]) -> bool:
    """Say whether a recogniser with these symbols has been taught any but digits."""
    return not all(map(is_digit, symbols))


@dataclass(frozen=True)
class Judgement:
    """A recogniser's answers, with a row for each ink.

    Attributes
    ----------
    probabilities : ndarray of shape (n_inks, n_symbols)
        What a row lacks of 1 is the chance that the ink is none of the symbols.
    best, confidence : ndarray of shape (n_inks,)
        The likeliest symbol's position among the recogniser's ``symbols``, and its probability.
    sure : ndarray of shape (n_inks,)
        Whether that answer can be relied on.

    Examples
    --------
    >>> from noron.digits.recogniser import load_recogniser
    >>> judgement = load_recogniser().judge([np.zeros((28, 28))])
    >>> judgement.probabilities.shape, judgement.sure.tolist()
    ((1, 10), [False])
    """

    probabilities: Floats
    best: Integers
    confidence: Floats
    sure: Flags
