"""The ink of a picture that holds one symbol: 0 for paper and 1 for ink, whichever of the two is darker."""

import numpy as np
from numpy.typing import NDArray

from noron.digits.images import Grey

Ink = NDArray[np.float32]


def single_ink(grey: Grey) -> Ink:
    """Return the ink of a picture of one symbol."""
    ink: Ink = stretched(grey[None], lightness(grey[None]) > 0.5)[0]
    return ink


def lightness(greys: Grey) -> NDArray[np.float32]:
    """Return how light each picture is, from 0 to 1, half by its rim. Over a half suggests light paper."""
    flat = greys.reshape(len(greys), -1)
    low, high = flat.min(axis=1), flat.max(axis=1)
    rim = np.concatenate([greys[:, 0], greys[:, -1], greys[:, :, 0], greys[:, :, -1]], axis=1)
    level = (flat.mean(axis=1, dtype=np.float32) + rim.mean(axis=1, dtype=np.float32)) / 2
    share: NDArray[np.float32] = (level - low) / np.maximum(high - low, 1)
    return share


def stretched(greys: Grey, light_paper: NDArray[np.bool_]) -> Ink:
    """Map each picture's paper to 0 and its strongest ink to 1."""
    levels = greys ^ (light_paper * np.uint8(255))[:, None, None]
    levels -= levels.min(axis=(1, 2), keepdims=True)
    inks: Ink = levels * (np.float32(1) / np.maximum(levels.max(axis=(1, 2), keepdims=True), 1))
    return inks
