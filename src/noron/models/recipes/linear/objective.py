"""The losses of linear models and their gradients, for every fold at once."""

from dataclasses import dataclass
from itertools import accumulate, pairwise

import numpy as np

from noron.arrays import Flags, Floats
from noron.kernels.layout import LANES
from noron.models.recipes.linear.design import Block, Blocks

_SUREST = 40  # In log odds. Smaller chances would become denormal numbers, which are slow.
_WORST_HELD_OUT = 25.0  # One wild row must not choose the penalty for all the others.


@dataclass
class Evaluated:
    """The unpenalised ``loss`` on the training rows at some ``weights``. All arrays begin with (folds, targets).

    ``curvature`` is the loss's second derivative by each output, summed over those rows. For classes, ``moments``
    has the dense features summed with the same weights.
    """

    weights: Floats
    loss: Floats
    gradient: Floats
    curvature: Floats
    moments: Floats
    held_out: Floats


class Objective:
    """Either one target of so many ``classes``, or, with 0, any number of quantities: the ``targets`` at some places.

    Each fold and target has a vector of weights of its own: the intercepts, then the weights of the dense features,
    then those of each sparse category. Two classes need only one output.

    An embedding holds ``LANES`` numbers for each value, so with more classes than that, a category of very many values
    moves the outputs only along so many directions, its ``bases``.
    """

    def __init__(self, blocks: Blocks, targets: list[int], classes: int, random: np.random.Generator) -> None:
        design = blocks.design
        self.targets, self.classes, self.outputs = targets, classes, classes if classes > 2 else 1
        sizes = [len(design.counts[place]) for place in design.sparse]
        self.bases = [
            self._basis(blocks, index, size, random) if size > design.most_values and classes > LANES + 1 else None
            for index, size in enumerate(sizes)
        ]
        self.shapes = [(self.outputs, 1), (self.outputs, design.width)]
        self.shapes += [
            (self.outputs if basis is None else LANES, size) for basis, size in zip(self.bases, sizes, strict=True)
        ]
        ends = [*accumulate((lines * width for lines, width in self.shapes), initial=0)]
        self._spans, self.shape = [*pairwise(ends)], (blocks.fold_count, len(targets), ends[-1])

    def parts(self, weights: Floats) -> list[Floats]:
        """Return views of the intercepts, the dense weights and each table, as (folds, targets, outputs, features)."""
        return [
            weights[..., start:stop].reshape(*weights.shape[:2], *shape)
            for (start, stop), shape in zip(self._spans, self.shapes, strict=True)
        ]

    def evaluate(self, blocks: Blocks, weights: Floats) -> Evaluated:
        both, gradient = self.shape[:2], np.zeros(self.shape)
        intercepts, dense, *tables = self.parts(weights.astype(np.float32))
        by_intercept, by_dense, *by_tables = self.parts(gradient)
        layer = np.concatenate([intercepts, dense], axis=-1).reshape(-1, 1 + dense.shape[-1])
        (loss, held_out), sums = np.zeros((2, *both)), np.zeros((2, *layer.shape))
        folds = np.arange(both[0], dtype=np.int8)[:, None, None]
        for block in blocks:
            scores = (layer @ block.dense).reshape(*both, self.outputs, len(block.folds))
            for table, basis, column in zip(tables, self.bases, block.sparse, strict=True):
                scores += table.take(column, axis=-1) if basis is None else basis @ table.take(column, axis=-1)
            truth, known = self._truth(block)
            counted = known.astype(np.float32) if block.row_weights is None else known * block.row_weights
            learned = counted * (block.folds != folds)
            losses, slopes, bends = self._losses(scores, truth, learned[:, :, None])
            loss += (losses * learned).sum(axis=-1)
            held_out += np.vecdot(np.minimum(losses, _WORST_HELD_OUT), counted - learned)
            sums[0] += slopes.reshape(len(layer), -1) @ block.dense.T
            sums[1] += bends.reshape(len(layer), -1) @ block.dense[: None if self.classes else 1].T
            for by_table, basis, column in zip(by_tables, self.bases, block.sparse, strict=True):
                own = slopes if basis is None else basis.mT @ slopes
                lines = np.arange(own.size // len(column))[:, None] * by_table.shape[-1]
                by_table += np.bincount((lines + column).ravel(), own.ravel(), by_table.size).reshape(by_table.shape)
        pulls, moments = sums.reshape(2, *both, self.outputs, -1)
        by_intercept[:], by_dense[:] = pulls[..., :1], pulls[..., 1:]
        return Evaluated(weights, loss, gradient, moments[..., 0], moments[..., 1:], held_out)

    def _truth(self, block: Block) -> tuple[Floats, Flags]:
        truth = block.truth[self.targets]
        known = truth >= 0 if self.classes else ~np.isnan(truth)
        return np.where(known, truth, 0), known

    def _losses(self, scores: Floats, truth: Floats, learned: Floats) -> tuple[Floats, Floats, Floats]:
        """Return each row's loss, and the learned rows' first and second derivatives. The scores are overwritten."""
        if not self.classes:
            scores -= truth[:, None]
            return 0.5 * scores[:, :, 0] ** 2, scores * learned, learned
        if self.classes <= 2:
            signs = 1 - 2 * truth[:, None]
            scores *= signs
            odds = np.exp(scores.clip(-_SUREST, _SUREST))
            total = 1 + odds
            odds *= learned / total
            return np.maximum(np.log(total), scores)[:, :, 0], odds * signs, odds / total
        own = ..., truth[0].astype(np.intp), np.arange(truth.shape[-1])
        scores -= scores.max(axis=2, keepdims=True)
        losses = -scores[own]
        chances = np.exp(scores.clip(-_SUREST, 0, out=scores), out=scores)
        total = chances.sum(axis=2)
        chances *= learned / total[:, :, None]
        bends = 1 - chances
        bends *= chances
        chances[own] -= learned[:, :, 0]
        return losses + np.log(total), chances, bends

    def _basis(self, blocks: Blocks, index: int, size: int, random: np.random.Generator) -> Floats:
        """Find for each fold the directions in which a category's values differ most in their training rows' classes.

        This is correspondence analysis, by subspace iteration.
        """
        cells = [(block.sparse[index], block.truth[self.targets[0]], block.folds) for block in blocks]
        column, truth, folds = map(np.concatenate, zip(*cells, strict=True))
        bases = np.empty((blocks.fold_count, 1, self.classes, LANES), np.float32)
        for fold, basis in enumerate(bases):
            learned = (truth >= 0) & (folds != fold)
            value, label = column[learned], truth[learned].astype(np.intp)
            by_value, by_label = np.bincount(value, minlength=size) + 1, np.bincount(label, minlength=self.classes) + 1
            scores = random.standard_normal((LANES, self.classes))
            for _ in range(3):
                scores -= (scores @ by_label / by_label.sum())[:, None]
                means = [np.bincount(value, line[label], size) / by_value for line in scores]
                scores = np.array([np.bincount(label, line[value], self.classes) / by_label for line in means])
                scores = np.linalg.qr(scores.T).Q.T
            # A class can be singled out only if its direction is about as long as the others'.
            basis[0] = np.linalg.qr((scores / (np.linalg.norm(scores, axis=0) + 1e-3)).T).Q
        return bases
