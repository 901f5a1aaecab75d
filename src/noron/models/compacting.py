"""Making a compact model of its scored fit: only the inputs that its network sees, and a word on what it gave up."""

from dataclasses import replace

from noron.messages import Message, figure, sentences
from noron.models.columns.inputs import places_by_column
from noron.models.columns.quantity import amount
from noron.models.dataset import Dataset, TargetGroup, TrainingSpec, read_dataset
from noron.models.recipes.base import Ensemble
from noron.models.recipes.compact import TOLERANCE
from noron.models.recipes.miniature import Miniature
from noron.models.validation.cross_validation import CrossValidation
from noron.models.validation.metrics import ClassScore, Score


def compacted(
    spec: TrainingSpec, result: CrossValidation, default: CrossValidation
) -> tuple[TrainingSpec, Dataset, int, CrossValidation]:
    """Return what to describe: the narrower spec, its rows, how many of them are distinct, and the result."""
    ((group, fit),) = result.fits.items()
    student = fit.ensemble
    assert isinstance(student, Miniature)
    before, after = places_by_column(spec.inputs), places_by_column(student.inputs)
    dropped = {name: Message("compact.dropped") for name in before if name not in after}
    spec = replace(spec, inputs=student.inputs, left_out=spec.left_out | dropped)
    data, distinct = read_dataset(spec)
    data = replace(data, groups=fit.data.groups)
    size = Message(
        "compact.size", kept=len(after), columns=len(before), weights=_weights(result), default=_weights(default)
    )
    comparisons, cautions = [], [*result.cautions]
    for name, own in result.held_out.items():
        (ours, written), (theirs, beside) = _loss(own.scores.network), _loss(default.held_out[name].scores.network)
        measure = "rmse" if own.target.is_continuous else "log-loss"
        comparisons.append(Message(f"compact.{measure}", target=name, loss=written, default=beside))
        if ours > (1 + TOLERANCE) * theirs > 0:
            cautions.append(Message("compact.worse", target=name, share=ours / theirs - 1))
    fit = replace(
        fit, data=data, ensemble=Ensemble(student.networks, [1.0]), method=sentences(fit.method, size, *comparisons)
    )
    fits = {TargetGroup(tuple(range(len(spec.inputs))), group.answers): fit}
    return spec, data, distinct, replace(result, fits=fits, cautions=cautions)


def _weights(result: CrossValidation) -> int:
    return sum(network.architecture.weight_count for fit in result.fits.values() for network in fit.ensemble.networks)


def _loss(score: Score) -> tuple[float, str]:
    if isinstance(score, ClassScore):
        return score.log_loss, figure(score.log_loss, ".3f")
    return score.rmse, figure(amount(score.rmse, score.rmse))
