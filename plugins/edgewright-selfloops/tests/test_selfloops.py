import numpy as np
import pytest
from edgewright_selfloops import SelfLoops

import edgewright as ew
from edgewright.testing import conformance

test_laws = conformance("edgewright-selfloops")

# Two separate chains, with loops on their first nodes only.
TRUTH = np.kron(np.eye(2), [[2.0, -1.0, 0.0], [-1.0, 3.0, -2.0], [0.0, -2.0, 2.0]])


@pytest.mark.parametrize("solver", ["newton", "pd-mc"])
def test_the_true_covariance_gives_the_true_matrix(solver):
    fit = ew.fit_covariance(np.linalg.inv(TRUTH), 100, ew.Recipe(SelfLoops()), solver=solver, tol=1e-9)
    np.testing.assert_allclose(fit.matrix, TRUTH, atol=1e-6)


def test_loops_stay_at_zero_where_a_generalized_laplacian_would_go_below():
    covariance = np.linalg.inv([[1.0, -1.5], [-1.5, 4.0]])
    assert ew.fit_covariance(covariance, 100, "generalized-laplacian", lambda1=0).matrix.sum(axis=1)[0] < -0.4
    assert ew.fit_covariance(covariance, 100, ew.Recipe(SelfLoops())).matrix.sum(axis=1)[0] == pytest.approx(0)


@pytest.mark.parametrize("method", ["self-loops", {"method": "auto-laplacian", "model": "self-loops"}])
def test_it_tunes_itself(method):
    rows = SelfLoops().sample(TRUTH, 3000, np.random.default_rng(0))
    np.testing.assert_array_equal(ew.fit(rows, method).matrix != 0, TRUTH != 0)
