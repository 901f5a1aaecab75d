"""A sparse linear model of text: ridge regression on the TF-IDF of its hashed n-grams."""

from collections.abc import Iterator
from typing import Any

import msgspec
import numpy as np
import polars as pl

from noron.arrays import Floats, Integers
from noron.models.columns.ngrams import Ngrams
from noron.models.privacy import FEWEST_SHARING, headcounts

PENALTIES = 30.0, 10.0, 3.0, 1.0, 0.3, 0.1

_MOST_NGRAMS, _MOST_WEIGHTS = 100_000, 1_000_000
_CHARACTERS_AT_ONCE, _MOST_CHARACTERS = 500_000, 5_000_000
_MOST_STEPS, _TOLERANCE = 60, 0.01


class Lexicon(msgspec.Struct, frozen=True):
    """The rising ``hashes`` of the n-grams that enough people used, with their ``rarities`` and ``weights``.

    These are arrays, as little-endian bytes. There is a weight for each n-gram and output, and no word is kept.
    """

    hashes: bytes = b""
    rarities: bytes = b""
    weights: bytes = b""
    intercepts: tuple[float, ...] = ()

    def __post_init__(self) -> None:
        count, rest = divmod(len(self.hashes), 4)
        if rest or (len(self.rarities), len(self.weights)) != (2 * count, 2 * count * len(self.intercepts)):
            raise ValueError("The weights do not fit the n-grams.")

    @classmethod
    def of(cls, ngrams: Ngrams, people: Integers, outputs: int) -> "Lexicon":
        """Choose the commonest n-grams that enough of the rows' ``people`` used. They have no weights yet."""
        hashes, places, rows = np.unique(ngrams.hashes, return_inverse=True, return_counts=True)
        is_one_each = len(np.unique(people)) == len(people) or not len(hashes)
        users = rows if is_one_each else headcounts(places, people[ngrams.rows], len(hashes))
        shared = np.flatnonzero(users >= FEWEST_SHARING)
        kept = np.sort(shared[np.argsort(-rows[shared], kind="stable")[: min(_MOST_NGRAMS, _MOST_WEIGHTS // outputs)]])
        rarities = 1 + np.log(len(people) / rows[kept])
        return cls(hashes[kept].astype("<u4").tobytes(), rarities.astype("<f2").tobytes())

    def features(self, ngrams: Ngrams, rows: int) -> Any:
        """Return a sparse matrix. A row's words, and its runs of characters, each make a vector of length 1."""
        from scipy.sparse import csr_array

        hashes = np.frombuffer(self.hashes, "<u4")
        places = np.searchsorted(hashes, ngrams.hashes)
        known = np.flatnonzero(np.append(hashes, -1)[places] == ngrams.hashes)
        places, own_rows = places[known], ngrams.rows[known]
        values = (1 + np.log(ngrams.counts[known])) * np.frombuffer(self.rarities, "<f2")[places]
        halves = 2 * own_rows + hashes[places] % 2
        values /= np.sqrt(np.bincount(halves, values**2))[halves]
        return csr_array((values, places, np.searchsorted(own_rows, np.arange(rows + 1))), (rows, len(hashes)))

    def scores(self, texts: pl.Series) -> Floats:
        """Return the outputs for each text."""
        weights = np.frombuffer(self.weights, "<f2").reshape(-1, len(self.intercepts)).astype(float)
        ends = texts.str.len_chars().fill_null(0).to_numpy().cumsum(dtype=np.int64)
        starts = np.unique(ends // _CHARACTERS_AT_ONCE, return_index=True)[1].tolist() or [0]
        parts = (texts[start:stop] for start, stop in zip(starts, [*starts[1:], len(texts)], strict=True))
        return np.vstack([self.features(Ngrams.of(part), len(part)) @ weights + self.intercepts for part in parts])


def fit_lexicons(
    texts: pl.Series, wanted: Floats, row_weights: Floats, people: Integers, penalties: tuple[float, ...]
) -> Iterator[Lexicon]:
    """Yield a model of the ``wanted`` outputs for each of the falling ``penalties``. Much text is sampled."""
    order = np.random.default_rng(0).permutation(len(texts))
    sizes = texts.str.len_chars().to_numpy()[order].astype(np.int64)
    rows = np.sort(order[sizes.cumsum() - sizes < _MOST_CHARACTERS])
    ngrams, wanted, row_weights = Ngrams.of(texts[rows]), wanted[rows], row_weights[rows, None]
    unweighted = Lexicon.of(ngrams, people[rows], wanted.shape[1])
    matrix, shares = unweighted.features(ngrams, len(rows)), row_weights[:, 0] / (row_weights.sum() or 1.0)

    def pull(misses: Floats) -> Floats:
        """Centring the misses leaves the intercept free, and the matrix sparse."""
        return matrix.T @ (row_weights * (misses - shares @ misses))  # type: ignore[no-any-return]

    weights, enough = np.zeros((matrix.shape[1], wanted.shape[1])), _TOLERANCE**2 * _squares(pull(wanted))
    for penalty in penalties:  # Conjugate gradients, for all outputs at once, from the last penalty's optimum.
        direction = residual = pull(wanted - matrix @ weights) - penalty * weights
        for _ in range(_MOST_STEPS):
            if ((size := _squares(residual)) <= enough).all():
                break
            image = pull(matrix @ direction) + penalty * direction
            stride = size / ((direction * image).sum(axis=0) + 1e-300)
            weights, residual = weights + stride * direction, residual - stride * image
            direction = residual + _squares(residual) / (size + 1e-300) * direction
        intercepts = tuple((shares @ (wanted - matrix @ weights)).round(5).tolist())
        yield msgspec.structs.replace(unweighted, weights=weights.astype("<f2").tobytes(), intercepts=intercepts)


def _squares(columns: Floats) -> Floats:
    return (columns**2).sum(axis=0)  # type: ignore[no-any-return]
