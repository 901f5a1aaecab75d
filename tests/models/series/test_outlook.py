from dataclasses import replace

import numpy as np
import pytest

from noron.models.series.drivers import Driver
from noron.models.series.outlook import Outlook, Series
from noron.models.series.selection import find_seasons
from noron.models.series.smoothing import _filter

MONTHS = np.array([-3, -2, 0, 1, 2, 4, 5, 3, 0, -2, -4, -4.0])


def end_to_end(*histories, drivers=()):
    lengths = np.array([*map(len, histories)])
    ends = lengths.cumsum()
    return Series(np.concatenate(histories), (ends - lengths).repeat(lengths), (ends - 1).repeat(lengths), drivers)


def every_array(outlook):
    return np.stack([outlook.expected, outlook.miss, *outlook.effects.values(), *outlook.signs.values()])


def test_the_recursion_is_holts():
    values, gain, slope_gain, damping = np.random.default_rng(0).normal(size=30).cumsum(), 0.6, 0.1, 0.9
    level, slope = values[0], 0.3
    for value in values[1:]:
        error = value - (level + damping * slope)
        level, slope = level + damping * slope + gain * error, damping * slope + slope_gain * error

    settings = (np.full((1, 1), each, np.float32) for each in (gain, slope_gain, damping))
    levels, slopes, *_ = _filter(np.r_[np.nan, np.nan, values][None], np.array([0.3]), *settings)

    assert (levels.item(), slopes.item()) == pytest.approx((level, slope), abs=1e-5)


@pytest.mark.parametrize("seed", range(5))
def test_nothing_after_the_origin_or_in_another_series_moves_a_forecast(seed):
    random = np.random.default_rng(seed)
    values, other, known = 50 + random.normal(size=(3, 200)).cumsum(axis=1) + np.resize(MONTHS, 200)
    values[random.random(200) < 0.1] = np.nan
    origin = int(random.integers(60, 150))
    drivers = [Driver("other", other, False), Driver("known", known, True)]
    series = end_to_end(values[:50], values[50:], drivers=drivers)
    is_unseen = (np.arange(200) > origin) | (np.arange(200) < 50)

    def scrambled(column, where):
        return np.where(where, random.normal(0, 1e3, 200), column)

    drivers = [
        Driver("other", scrambled(other, is_unseen), False),
        Driver("known", scrambled(known, np.arange(200) > origin + 6), True),
    ]
    changed = replace(series, values=scrambled(values, is_unseen), drivers=drivers)
    before, after = (every_array(Outlook.of(each, np.array([origin]), 6, [12])) for each in (series, changed))

    assert np.isfinite(before).all()
    np.testing.assert_array_equal(before, after)


@pytest.mark.parametrize("unit", [1e-200, 1, 1e200])
@pytest.mark.parametrize("multiplies", [False, True])
def test_a_clean_trend_and_season_are_carried_on_at_any_size(multiplies, unit):
    trend, season = 40 + 0.5 * np.arange(84), np.resize(MONTHS, 84)
    values = unit * (trend * (1 + season / 10) if multiplies else trend - 60 + 3 * season)

    outlook = Outlook.of(end_to_end(values[:72]), np.array([71]), 12, [12])

    assert np.abs(outlook.expected[0] - values[72:]).max() < 0.4 * np.abs(values[72:] - values[60:72]).max()


def test_a_known_column_has_its_effect_and_one_that_only_shares_a_trend_has_none():
    random = np.random.default_rng(0)
    offer, bystander = (random.random(150) < 0.2).astype(float), np.arange(150) + random.normal(0, 3, 150)
    values = 100 + np.arange(150) + 30 * offer + random.normal(0, 2, 150)
    offer[141:144] = 0, 1, 0
    series = end_to_end(values, drivers=[Driver("offer", offer, True), Driver("bystander", bystander, True)])

    effects = Outlook.of(series, np.array([140]), 3, []).effects

    assert effects["offer"][0, 1] - effects["offer"][0, 0] == pytest.approx(30, abs=2)
    assert np.ptp(effects["bystander"]) < 1


def test_a_leading_column_foretells_as_far_as_it_leads():
    random = np.random.default_rng(0)
    lead = random.normal(size=203)
    values = 5 * lead[:-3] + random.normal(0, 0.5, 200)
    series, origins = end_to_end(values, drivers=[Driver("lead", lead[3:], False)]), np.arange(100, 195)

    misses = (Outlook.of(series, origins, 4, []).forecast - series.around(values, origins, 1, 5)).std(axis=0)

    assert misses[:3].max() < 1.2
    assert misses[3] > 4


@pytest.mark.parametrize("lengths", [(), (12,), (7,), (9,), (24, 168)])
def test_seasons_are_found_with_no_calendar(lengths):
    random, count = np.random.default_rng(0), max(8 * max(lengths, default=0), 120)
    values = random.normal(size=count) + 0.3 * random.normal(size=count).cumsum()
    values += sum(np.resize(random.normal(0, 3, length), count) for length in lengths)

    assert find_seasons(end_to_end(values), None) == lengths


def test_a_straight_line_goes_on_at_its_full_slope():
    outlook = Outlook.of(end_to_end(2 * np.arange(20.0)), np.array([19]), 6, [])
    np.testing.assert_allclose(outlook.expected[0], 2 * np.arange(20, 26), rtol=1e-4)
