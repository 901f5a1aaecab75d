"""Where numbers lie among their columns' knots."""

from noron.arrays import Floats, Integers
from noron.kernels.compiler.decorators import kernel


@kernel
def place_among(cells: Floats, knots: Floats, starts: Integers, below: Integers) -> None:
    """Turn each row of ``cells`` into places along its own ``knots``, from one of the ``starts`` to the next.

    A row with no knots stays as it is, and NaN gets the place after the last. As many cells as fit in ``below`` take
    each step of a binary search together, so that none waits for a branch or for the step before.
    """
    for row in range(len(cells)):
        own = knots[starts[row] : starts[row + 1]]
        step = min(1, len(own) - 1)
        for top in range(0, cells.shape[1] if len(own) else 0, len(below)):
            values = cells[row, top : top + len(below)]
            for at in range(len(values)):
                below[at] = 0
            span = len(own) - 1
            while span > 1:
                half = span >> 1
                middles = own[half:]
                for at in range(len(values)):
                    below[at] += half * (middles[below[at]] <= values[at])
                span -= half
            uppers = own[step:]
            for at in range(len(values)):
                value, low, high = values[at], own[below[at]], uppers[below[at]]
                share = (value - low) / (high - low)
                share = share if share > 0 else 0.0  # Also where the differences overflow.
                place = below[at] + (step if value >= high else share)
                values[at] = place if value == value else len(own)
