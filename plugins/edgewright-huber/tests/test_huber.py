import numpy as np
from edgewright_huber import Huber

import edgewright as ew
from edgewright.testing import conformance

test_laws = conformance("edgewright-huber")


def test_gaussian_rows_give_their_covariance():
    rows = np.random.default_rng(0).standard_normal((100_000, 4)) * [1, 2, 3, 4]
    fit = ew.fit(rows, ew.Recipe(ew.models.Precision(), Huber(level=0.5)))
    np.testing.assert_allclose(fit.covariance.diagonal(), [1, 4, 9, 16], rtol=0.02)


def test_the_method_finds_a_chain_among_outliers():
    rng = np.random.default_rng(0)
    rows = rng.standard_normal((1000, 6)).cumsum(axis=1)
    rows[:10] = 30 * rng.standard_normal((10, 6))
    fit = ew.fit(rows, "huber-scad")
    assert sorted(zip(fit.edges.source, fit.edges.target, strict=True)) == [(k, k + 1) for k in range(5)]
    assert fit.outlier_rows[:10].all()
