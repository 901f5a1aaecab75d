"""The usual recogniser, a cascade: a quick network judges every symbol, and a careful one those left in doubt."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

import msgspec
import numpy as np

from noron import storage
from noron.arrays import Floats
from noron.digits.recognise.features import (
    FEATURES,
    FRAMINGS,
    SIGN_FRAMINGS,
    Framing,
    Inks,
    extract_features,
    image_moments,
    normalise,
    pack,
    select,
)
from noron.digits.recognise.judgement import Judgement
from noron.errors import NoronError
from noron.files import PathLike, check_output
from noron.kernels.images import ImageBatch
from noron.networks.architecture import Architecture, Head, Layer
from noron.networks.network import Network
from noron.networks.threads import map_threads

KIND = "digits"
_BLOCK = 512  # Symbols to a job.

# Probabilities.
SURE = 0.875  # The least confidence of a sure answer.
_EARLY_EXIT = 0.98  # The quick network's answer stands if it is this probable.
_CAREFUL_WEIGHT = 0.6  # In the blend of the two networks' answers.


class CascadeHeader(msgspec.Struct):
    """What a model file says beside the weights: the symbols, and each network's hidden layer sizes."""

    symbols: Annotated[list[str], msgspec.Meta(min_length=1)]
    quick: list[int]
    careful: list[int]
    signs: bool = False


def architecture(views: int, hidden: Sequence[int], symbols: int, *, dropout: float = 0.0) -> Architecture:
    """A network over the features of some views. Its last output, after the symbols', stands for "none of them"."""
    layers = tuple(Layer(units, dropout=dropout) for units in hidden)
    return Architecture(views * FEATURES, layers, (Head(symbols + 1, "softmax", "cross_entropy"),))


@dataclass(frozen=True)
class Recogniser:
    """A cascade of two networks that names single symbols.

    Attributes
    ----------
    symbols : list of str
        What it can name, in the order of its outputs.
    quick, careful : Network
        The first sees one normalised view of every symbol. The second sees all the views of the doubtful ones.
    signs : bool
        Whether those views keep flat symbols flat, as they do once any but digits have been taught.

    Examples
    --------
    >>> from noron.digits.recogniser import load_recogniser
    >>> from noron.digits.strokes import draw
    >>> load_recogniser().judge([draw([[(0, 0), (6, 0), (2, 9)]])]).best.tolist()
    [7]
    """

    symbols: list[str]
    quick: Network
    careful: Network
    signs: bool = False

    @property
    def framings(self) -> Sequence[Framing]:
        """How each view is normalised."""
        return SIGN_FRAMINGS if self.signs else FRAMINGS

    def judge(self, inks: Inks) -> Judgement:
        """Name each ink: a 2-D array of any size, from 0 for paper to 1 for ink, that holds one symbol."""
        packed = pack(inks)
        blocks = [select(packed, slice(start, start + _BLOCK)) for start in range(0, len(inks) or 1, _BLOCK)]
        probabilities = np.concatenate(map_threads(self._probabilities, blocks))[:, :-1]
        confidence = probabilities.max(axis=1)
        return Judgement(probabilities, probabilities.argmax(axis=1), confidence, confidence >= SURE)

    def views(self, inks: Inks) -> Floats:
        """Return the small pictures that the networks are shown first (n x 32 x 32), from 0 to 1."""
        packed = pack(inks)
        views = normalise(packed, image_moments(packed), self.framings[0])
        pictures: Floats = views / views.max(axis=(1, 2), keepdims=True, initial=1e-12)
        return pictures

    def save(self, path: PathLike, *, force: bool = False) -> None:
        """Write the model, with its weights in half precision. It takes ``force`` to replace anything but a model."""
        check_output(path, force=force, replaceable=storage.is_replaceable)
        networks = {"quick": self.quick, "careful": self.careful}
        quick, careful = [list(network.architecture.sizes[1:-1]) for network in networks.values()]
        arrays = {name: network.parameters().astype(np.float16) for name, network in networks.items()}
        storage.save(path, KIND, CascadeHeader(self.symbols, quick, careful, self.signs), arrays)

    def _probabilities(self, packed: ImageBatch) -> Floats:
        features = extract_features(packed, self.framings[:1])
        probabilities = self.quick.predict(features)
        if len(doubtful := np.flatnonzero(probabilities.max(axis=1) < _EARLY_EXIT)):
            further = extract_features(select(packed, doubtful), self.framings[1:])
            second = self.careful.predict(np.hstack([features[doubtful], further]))
            probabilities[doubtful] += _CAREFUL_WEIGHT * (second - probabilities[doubtful])
        probabilities[features.max(axis=1) == 0] = 0  # Blank paper.
        return probabilities


def assemble(description: CascadeHeader, arrays: storage.Arrays) -> Recogniser:
    """Rebuild a recogniser from the contents of its file."""

    def network(views: int, hidden: list[int], weights: Floats) -> Network:
        layout = architecture(views, hidden, len(description.symbols))
        if weights.shape != (layout.weight_count,) or not np.isfinite(weights).all():
            raise NoronError("digits.weights-misfit-layers")
        built = Network(layout)
        built.set_parameters(weights)
        return built

    quick = network(1, description.quick, arrays["quick"])
    careful = network(len(FRAMINGS), description.careful, arrays["careful"])
    return Recogniser(description.symbols, quick, careful, description.signs)
