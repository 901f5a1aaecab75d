"""What a fitted ``MLPClassifier`` or ``MLPRegressor`` answers. They are known here only by their attributes."""

from typing import Any

from noron.export.formulas import N, as_probabilities


def is_mlp(model: Any) -> bool:
    return hasattr(model, "_network")


def decided(classifier: Any, outputs: N) -> tuple[N, N]:
    """Return the chosen class's place, or with several labels a 1 or 0 for each, and then the probabilities."""
    is_exclusive = outputs.width > 1 and not classifier._multilabel
    chosen = outputs.reduce("ArgMax") if is_exclusive else (0.5 - outputs).below(0)
    if not classifier._multilabel and len(classifier.classes_) == 1:
        chosen = chosen * 0
    if classifier.output_activation not in (None, "softmax"):
        outputs = as_probabilities(outputs, exclusive=is_exclusive)
    return chosen, outputs if outputs.width > 1 else outputs * [-1, 1] + [1, 0]
