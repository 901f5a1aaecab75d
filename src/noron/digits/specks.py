"""Doubting the signs that are no different from the dirt around them."""

import math
from dataclasses import replace

from noron.digits.blots import LOWEST_DIGIT, Blot
from noron.digits.readings import UNSURE
from noron.digits.signs import Numbers, Sign

_FLECKS_TO_A_DIGIT = 4


def is_grain(digit: Blot, blots: list[Blot], digits: int) -> bool:
    """Say whether a tiny digit is only one of many such flecks, of which some are bound to look like digits."""
    return digit.height < 2 * LOWEST_DIGIT and len(_alike(digit, blots)) > _FLECKS_TO_A_DIGIT * digits


def with_specks_doubted(lines: list[Numbers], blots: list[Blot]) -> list[Numbers]:
    """Put ``?`` for a comma or point if specks like it lie nearby, where no mark belongs."""
    signs = {sign.blot.box for line in lines for number in line for sign in number}
    specks = [blot for blot in blots if blot.box not in signs and not blot.stray]

    def doubted(sign: Sign, number: list[Sign]) -> Sign:
        if sign.mark not in (",", "."):
            return sign
        reach = 2 * max(other.blot.height for other in number)
        nearby = sum(math.dist(speck.box[:2], sign.blot.box[:2]) < reach for speck in _alike(sign.blot, specks))
        return replace(sign, mark=UNSURE) if nearby > 1 else sign

    return [[[doubted(sign, number) for sign in number] for number in line] for line in lines]


def _alike(blot: Blot, blots: list[Blot]) -> list[Blot]:
    return [other for other in blots if len(blot) / 2 < len(other) < 2 * len(blot)]
