"""An inverse of the loss's Hessian: exact for ridge regression on dense features, and close to it otherwise.

Collinear columns make some directions a billion times flatter than others, and plain descent never gets along those.
"""

import numpy as np

from noron.arrays import Floats, Integers
from noron.models.recipes.linear.design import Blocks
from noron.models.recipes.linear.objective import Evaluated, Objective

_MOST_EIGENVECTORS = 1200
_ROUNDING = 1e-12  # A smaller share of the greatest variance is float32's noise.


class Preconditioner:
    """The means and principal axes of the features, in each fold's training rows."""

    def __init__(self, blocks: Blocks) -> None:
        design, count = blocks.design, blocks.fold_count
        self.is_wide = design.width > min(len(blocks.rows), _MOST_EIGENVECTORS)
        self.means, variances, self.axes = _from_kernel(blocks) if self.is_wide else _from_covariance(blocks)
        real = variances > _ROUNDING * variances.max(axis=1, keepdims=True, initial=1)
        self.least = np.where(real, variances, 1).min(axis=1, initial=1)[:, None, None, None]
        self.variances = np.where(real[:, None, None], variances[:, None, None], self.least)
        self.greatest = float(variances.max(initial=1))
        rarest = [1 / len(counts) for counts in design.counts.values()]
        self.flattest = min([float(np.median(self.least)), *rarest])
        self.shares = []
        for place in design.sparse:
            size = len(design.counts[place])
            pairs = design.positions[:, place].astype(np.intp) * (count + 1) + blocks.fold_of + 1
            learned = _without_each(np.bincount(pairs, minlength=size * (count + 1)).reshape(size, -1).T)
            self.shares.append((learned / learned.sum(axis=1, keepdims=True).clip(1))[:, None, None])

    def solve(self, objective: Objective, gradient: Floats, at: Evaluated, penalty: float, bias: float) -> Floats:
        """Return the Newton step for a gradient. ``bias`` is the intercepts' penalty.

        Centring the features parts them from the intercept, so the gradient is centred first and the step last.
        """
        step, curvature = np.empty_like(gradient), at.curvature[..., None]
        # A class's weights are decided by the rows near it, whose mean is not the table's.
        means = at.moments / (curvature + bias) if objective.classes else self.means[:, None, None]
        (by_intercept, by_dense, *by_tables), (intercept, dense, *tables) = map(objective.parts, (gradient, step))
        centred = by_dense - by_intercept * means
        along = _times(centred, self.axes)
        beside = self.is_wide / (curvature * self.least + penalty)  # For the directions that the axes leave out.
        dense[:] = _times(along / (curvature * self.variances + penalty) - along * beside, self.axes.mT)
        dense += centred * beside
        intercept[:] = by_intercept / (curvature + bias) - np.vecdot(dense, means)[..., None]
        for table, by_table, shares, basis in zip(tables, by_tables, self.shares, objective.bases, strict=True):
            pull, bend = (
                (by_intercept, curvature) if basis is None else (basis.mT @ by_intercept, basis.mT**2 @ curvature)
            )
            np.divide(by_table - pull * shares, bend * shares + penalty, out=table)
            shift = np.vecdot(table, shares)[..., None]
            intercept -= shift if basis is None else basis @ shift
        return step


def _times(weights: Floats, matrices: Floats) -> Floats:
    """Multiply all of each fold's lines of weights by that fold's matrix."""
    folds, targets, outputs, features = weights.shape
    product = weights.reshape(folds, targets * outputs, features) @ matrices
    return product.reshape(folds, targets, outputs, matrices.shape[-1])


def _without_each(sums: Floats | Integers) -> Floats:
    """From sums over the rows never held out and over each fold, find those over each fold's training rows."""
    return sums.sum(axis=0, dtype=float) - sums[1:]  # type: ignore[no-any-return]


def _from_covariance(blocks: Blocks) -> tuple[Floats, Floats, Floats]:
    width, parts = blocks.design.width, blocks.fold_count + 1
    counts, sums, squares = np.zeros(parts), np.zeros((parts, width)), np.zeros((parts, width, width))
    for block in blocks:
        for part in range(parts):
            own = block.dense[1:].compress(block.folds == part - 1, axis=1).astype(float)
            if block.row_weights is None:
                mass, weighted = own.shape[1], own
            else:
                row_weights = block.row_weights[block.folds == part - 1]
                mass, weighted = row_weights.sum(dtype=float), own * row_weights
            counts[part] += mass
            sums[part] += weighted.sum(axis=1)
            squares[part] += weighted @ own.T
    rows = _without_each(counts).clip(1)[:, None]
    means = _without_each(sums) / rows
    return means, *np.linalg.eigh(_without_each(squares) / rows[..., None] - means[:, None] * means[..., None])


def _from_kernel(blocks: Blocks) -> tuple[Floats, Floats, Floats]:
    """With more features than rows, the axes are found from the rows' products with each other."""
    rows = blocks.rows[:: -(-len(blocks.rows) // _MOST_EIGENVECTORS)]
    matrix, learned = (
        blocks.design.dense(rows)[1:].astype(float),
        blocks.fold_of[rows] != np.arange(blocks.fold_count)[:, None],
    )
    kernel, rank = matrix.T @ matrix, learned.sum(axis=1).max()
    means = learned @ matrix.T / learned.sum(axis=1, keepdims=True).clip(1)
    variances, axes = np.zeros((len(learned), rank)), np.zeros((len(learned), len(matrix), rank))
    for fold, own in enumerate(learned):
        products = kernel[np.ix_(own, own)]
        products -= products.mean(axis=0)
        squares, turns = np.linalg.eigh(products - products.mean(axis=1, keepdims=True))
        real = squares > _ROUNDING * squares.max(initial=1)
        variances[fold, : real.sum()] = squares[real] / own.sum()
        axes[fold, :, : real.sum()] = (matrix[:, own] - means[fold, :, None]) @ (
            turns[:, real] / np.sqrt(squares[real])
        )
    return means, variances, axes
