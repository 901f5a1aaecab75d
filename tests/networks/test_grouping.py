import numpy as np
import pytest
from scipy.cluster.hierarchy import fcluster, ward
from scipy.spatial.distance import cdist
from sklearn.metrics import adjusted_rand_score, silhouette_score

from noron.networks.grouping import _ward, silhouette


@pytest.mark.parametrize("seed", range(5))
def test_merging_weighted_units_is_wards_method_on_their_samples(seed):
    rng = np.random.default_rng(seed)
    points, hits = rng.normal(size=(40, 3)), rng.integers(1, 6, 40)
    tree = ward(points.repeat(hits, axis=0))

    found = _ward(points, hits, [1, 2, 5, 40])

    assert sorted(found) == [1, 2, 5, 40]
    for count, groups in found.items():
        assert adjusted_rand_score(groups.repeat(hits), fcluster(tree, count, "maxclust")) == 1


def test_the_silhouette_is_scikit_learns():
    rng = np.random.default_rng(0)
    X, groups = rng.normal(size=(50, 2)), np.append(rng.choice([0, 2, 3], 49), 7)

    assert silhouette(cdist(X, X), groups) == pytest.approx(silhouette_score(X, groups))
