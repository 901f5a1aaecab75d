"""Doubting the signs that are no different from the dirt around them."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from noron.digits.blots import LOWEST_DIGIT, Blot
from noron.digits.readings import UNSURE
from noron.digits.signs import Numbers, Sign

_FLECKS_TO_A_DIGIT = 4


def is_grain(digit: Blot, areas: NDArray[np.intp], digits: int) -> bool:
    """Say whether a tiny digit is only one of many such flecks, of which some are bound to look like digits."""
    return digit.height < 2 * LOWEST_DIGIT and int(_alike(digit, areas).sum()) > _FLECKS_TO_A_DIGIT * digits


def with_specks_doubted(lines: list[Numbers], blots: list[Blot]) -> list[Numbers]:
    """Put ``?`` for a comma or point if specks like it lie nearby, where no mark belongs."""
    signs = {sign.blot.box for line in lines for number in line for sign in number}
    specks = [blot for blot in blots if blot.box not in signs and not blot.stray]
    areas, corners = areas_of(specks), np.array([complex(*speck.box[:2]) for speck in specks])

    def doubted(sign: Sign, number: list[Sign]) -> Sign:
        if sign.mark not in (",", "."):
            return sign
        reach = 2 * max(other.blot.height for other in number)
        nearby = np.count_nonzero(_alike(sign.blot, areas) & (abs(corners - complex(*sign.blot.box[:2])) < reach))
        return replace(sign, mark=UNSURE) if nearby > 1 else sign

    return [[[doubted(sign, number) for sign in number] for number in line] for line in lines]


def areas_of(blots: list[Blot]) -> NDArray[np.intp]:
    return np.array([len(blot) for blot in blots], np.intp)


def _alike(blot: Blot, areas: NDArray[np.intp]) -> NDArray[np.bool_]:
    return (len(blot) / 2 < areas) & (areas < 2 * len(blot))
