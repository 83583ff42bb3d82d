import numpy as np
import pytest

import edgewright as ew
from edgewright.testing import Table, conformance

test_laws = conformance("edgewright-peers")

TABLE = Table(nodes=8, rows=200, outliers=5)


@pytest.mark.parametrize("solver", ["sklearn", "gglasso"])
@pytest.mark.parametrize(("method", "lambda1"), [("glasso", 0.1), ("glasso", None), ("gamma-lasso", 0.1)])
def test_peers_agree_with_the_built_in_solver(solver, method, lambda1):
    theirs, ours = (ew.fit(TABLE.values, method, lambda1=lambda1, solver=name) for name in (solver, "glasso"))
    assert theirs.converged
    np.testing.assert_allclose(theirs.matrix, ours.matrix, atol=1e-3)


@pytest.mark.parametrize("method", ["group-glasso", "fused-glasso", "jointly-sparse"])
def test_gglasso_agrees_on_groups(method):
    theirs, ours = (ew.fit(TABLE.groups, method, lambda1=0.05, lambda2=0.03, solver=name) for name in ("gglasso", None))
    np.testing.assert_allclose(theirs[1].matrix, ours[1].matrix, atol=1e-3)


@pytest.mark.parametrize("settings", [{"forbidden": [(0, 1)]}, {"penalty": "mc"}, {"model": "laplacian"}])
def test_sklearn_says_what_it_cannot_take(settings):
    with pytest.raises(ew.SettingError, match="The solver ScikitLearn cannot take"):
        ew.fit(TABLE.values, "glasso", solver="sklearn", **settings)
