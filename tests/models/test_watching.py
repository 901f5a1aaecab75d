import numpy as np
import pytest

import noron


def test_the_watched_curves_average_to_those_that_the_committee_keeps(last_year, school_model):
    latest = {}
    model = noron.train(last_year, "Result", watch=lambda curve: latest.update({curve.name: curve}))

    assert model.scores == school_model.scores
    for kept in model.description.curves:
        members = [curve for name, curve in latest.items() if name.startswith(kept.name)]
        assert kept.validation[0] == pytest.approx(np.mean([curve.validation[0] for curve in members]))
        assert kept.validation[-1] == pytest.approx(np.mean([curve.validation[-1] for curve in members]))


@pytest.mark.parametrize("options", [{"hidden": 3, "epochs": 30}, {"recipe": "microsoft"}])
def test_a_single_network_is_watched_as_it_grows(last_year, options):
    seen = []
    (kept,) = noron.train(last_year.head(60), "Result", watch=seen.append, **options).description.curves

    own = [curve for curve in seen if curve.name == "network 1"]
    assert [curve.epochs[-1] for curve in own[:10]] == list(range(1, 11))
    assert own[9].training == kept.training[:10]
