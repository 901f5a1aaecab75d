"""The columns that a long history adds to the finished table: the classical forecast, and the signs beside it."""

from collections.abc import Sequence
from dataclasses import replace

import msgspec
import numpy as np
import polars as pl

from noron.arrays import Flags, Floats, Integers
from noron.messages import Message
from noron.models.series.drivers import LAGS, Driver
from noron.models.series.outlook import Outlook, Series, window_for
from noron.models.series.selection import find_drivers, find_seasons
from noron.models.validation.fingerprint import hash_rows

_MOST_ROWS, _MOST_CELLS = 200_000, 2**23  # To learn from, and in the windows that those are worked out from.
_FEWEST_ORIGINS, _WARM_UP = 4, 6


class DriverSpec(msgspec.Struct, frozen=True):
    """A ``column`` of the periods' frame, which is the user's column of this ``name`` or one of its flags."""

    column: str
    name: str
    is_known: bool


class LongSeries(msgspec.Struct, frozen=True):
    """How a ``target``'s history is forecast. ``effects`` and ``signs`` give the name of each one's column.

    Forecasts are learned from a ``share`` of the periods that have ``warm_up`` others before them.
    """

    target: str
    seasons: tuple[int, ...]
    drivers: list[DriverSpec]
    expected: str
    miss: str
    effects: dict[str, str]
    signs: dict[str, str]
    warm_up: int
    share: float
    words: list[Message] = []  # The ``names`` in any language.

    @classmethod
    def of(cls, periods: "Periods", target: str, drivers: list[DriverSpec], *, ahead: int, season: int) -> "LongSeries":
        """``season`` is the calendar's."""
        series, places = periods.as_series(target, drivers, 10 * window_for([season]) + ahead)
        seasons, length = find_seasons(series, season), periods.usual_length
        kept = find_drivers(series, seasons, ahead)
        drivers, series = (
            [drivers[place] for place in kept],
            replace(series, drivers=[series.drivers[at] for at in kept]),
        )
        warm_up = (
            max(min(max(2 * max(seasons, default=1), _WARM_UP), length // 2, length - ahead - _FEWEST_ORIGINS), 2) - 1
        )
        most = min(_MOST_ROWS / ahead, _MOST_CELLS / window_for(seasons, bool(drivers)))
        share = min(most / max(int((places - series.firsts[places] >= warm_up).sum()), 1), 1.0)
        signs, made = {}, list[Message]()

        def called(code: str, **values: str) -> str:
            made.append(Message(code, name=target, **values))
            return str(made[-1])

        for sign in Outlook.of(series, places[:1], 1, seasons).signs:
            kind, number, column = [*sign.split("-", 2), "", ""][:3]
            signs[sign] = called(f"series.sign.{kind}", number=number, column=column)
        effects = {each.name: called("series.effect", column=each.name) for each in drivers}
        expected = called("series.expected" if seasons else "series.expected-from-trend")
        return cls(target, seasons, drivers, expected, called("series.miss"), effects, signs, warm_up, share, made)

    @property
    def anchors(self) -> tuple[str, ...]:
        return self.expected, *self.effects.values()

    @property
    def names(self) -> list[str]:
        return [*self.anchors, self.miss, *self.signs.values()]

    def teaching(self, periods: "Periods") -> Flags:
        """Mark the periods to learn from. A longer copy of the history marks the same ones, so it knows them again."""
        places, values = periods.places.to_numpy(), periods.frame[self.target].to_numpy()
        firsts = periods.keys.is_first_distinct().to_numpy()
        is_warm = places - places[firsts][firsts.cumsum() - 1] >= self.warm_up
        draws = hash_rows(np.column_stack([places, np.frexp(np.nan_to_num(values))[0]])) / 2.0**64
        return np.asarray(is_warm & (draws <= self.share))

    def columns(self, periods: "Periods", origins: pl.Series, steps: pl.Series) -> list[pl.Series]:
        """Return the columns for some rows, given their ``origins``' places among the periods. A null has blanks."""
        ahead = int(steps.to_numpy().max(initial=1))
        series, places = periods.as_series(self.target, self.drivers, window_for(self.seasons, True) + LAGS + ahead)
        distinct, origin_of = np.unique(origins.fill_null(0).to_numpy(), return_inverse=True)
        outlook = Outlook.of(series, places[distinct], ahead, self.seasons)
        found = {self.expected: outlook.expected}
        found |= {column: outlook.effects[name] for name, column in self.effects.items()}
        found |= {self.miss: outlook.miss} | {column: outlook.signs[sign] for sign, column in self.signs.items()}
        at = origin_of, steps.to_numpy() - 1
        return [pl.Series(name, values[at]).set(origins.is_null(), None) for name, values in found.items()]


class Periods(msgspec.Struct, frozen=True):
    """A ``frame`` with a row for each series and period, sorted by their ``keys`` and then their ``places`` in time."""

    frame: pl.DataFrame
    keys: pl.Series
    places: pl.Series

    @property
    def usual_length(self) -> int:
        return int(np.median(self.keys.unique_counts().to_numpy()))

    @property
    def share_there(self) -> float:
        """Of the periods from each series' first to its last."""
        moves = self.places.diff().filter(~self.keys.is_first_distinct())
        return len(moves) / max(float(moves.sum()), 1.0)

    def as_series(self, target: str, drivers: Sequence[DriverSpec], longest_gap: int) -> tuple[Series, Integers]:
        """Lay the periods out with their gaps, which no window can tell from longer ones. Also say where each lies."""
        is_first = self.keys.is_first_distinct().to_numpy()
        moves = np.where(is_first, 1, self.places.diff().fill_null(1).clip(1, longest_gap).to_numpy())
        places = moves.astype(np.int64).cumsum() - 1
        firsts = places[is_first]
        lengths = np.diff(firsts, append=places[-1] + 1)

        def laid_out(column: str) -> Floats:
            values = np.full(places[-1] + 1, np.nan)
            values[places] = self.frame[column].to_numpy()
            return values

        own = [Driver(each.name, laid_out(each.column), each.is_known) for each in drivers]
        return Series(laid_out(target), firsts.repeat(lengths), (firsts + lengths - 1).repeat(lengths), own), places
