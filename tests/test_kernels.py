import itertools

import numpy as np
import pytest
from hypothesis import given
from scipy.optimize import minimize
from scipy.sparse.csgraph import connected_components, minimum_spanning_tree
from scipy.spatial.distance import squareform

from edgewright import models
from edgewright.extend import kernels
from edgewright.solvers.primal_dual import prox_logdet

from reference import seeds, sizes


@given(seed=seeds)
def test_logdet_prox_matches_brute_force(seed):
    rng = np.random.default_rng(seed)
    target, step = rng.standard_normal((2, 2)), rng.uniform(0.1, 2)
    target += target.T

    def matrix(x):
        root = np.array([[np.exp(x[0]), 0], [x[1], np.exp(x[2])]])
        return root @ root.T

    found = minimize(lambda x: -2 * step * (x[0] + x[2]) + ((matrix(x) - target) ** 2).sum() / 2, np.zeros(3), tol=1e-9)
    np.testing.assert_allclose(prox_logdet(target, step), matrix(found.x), atol=1e-4)


@pytest.mark.parametrize("noise", [1.0, 1e-3])
@given(seed=seeds)
def test_lasso_matches_a_search_over_all_signs(noise, seed):
    rng = np.random.default_rng(seed)
    design = rng.standard_normal((8, 1)) + noise * rng.standard_normal((8, 4))
    hessian, pull = design.T @ design, design.T @ rng.standard_normal(8)
    slopes, nonnegative = noise * rng.random(4), rng.random(4) < 0.5

    def objective(x):
        return np.inf if (x[nonnegative] < 0).any() else x @ hessian @ x / 2 - pull @ x + slopes @ np.abs(x)

    def on_face(signs):
        x, on = np.zeros(4), signs != 0
        x[on] = np.linalg.solve(hessian[np.ix_(on, on)], (pull - signs * slopes)[on])
        return x

    best = min((on_face(np.array(signs)) for signs in itertools.product([-1, 0, 1], repeat=4)), key=objective)
    values = np.zeros(4)
    kernels.blocks.lasso(hessian, pull.copy(), slopes, nonnegative, values, 1e-11, np.zeros(1, bool))
    np.testing.assert_allclose(values, best, rtol=1e-4, atol=1e-6)


@pytest.mark.parametrize("model", [models.Laplacian(), models.Precision()], ids=repr)
@given(p=sizes, seed=seeds)
def test_hessian_entries_are_traces(model, p, seed):
    rng = np.random.default_rng(seed)
    inverse, atoms = np.cov(rng.standard_normal((p, 30))), [model.matrix(x, p) for x in np.eye(model.size(p))]
    heads, tails = kernels.pairs.ends_of(np.arange(len(atoms)), p)
    others = rng.permutation(len(atoms))
    ends = (heads, tails), (heads[others], tails[others])
    found = kernels.newton.hessian(inverse, np.ones(p), *ends, model.ends, model.across)
    expected = [np.trace(atoms[e] @ inverse @ atoms[f] @ inverse) for e, f in enumerate(others)]
    np.testing.assert_allclose(found, expected, atol=1e-12)


@pytest.mark.parametrize("model", [models.Laplacian(), models.Precision()], ids=repr)
def test_unexplained_shares_are_schur_complements(model, rng):
    p, neighbours, ridge = 6, np.array([2, 3]), np.array([0.3, 0.7])
    inverse, atoms = np.corrcoef(rng.standard_normal((p, 12))), [model.matrix(x, p) for x in np.eye(model.size(p))]
    hessian = np.array([[np.trace(a @ inverse @ b @ inverse) for a in atoms] for b in atoms])
    firsts = np.array([0, *[2] * p])
    stencil = model.ends, model.across, model.node_parameters
    shares = kernels.newton.unexplained_shares(inverse, *stencil, firsts, neighbours, ridge, np.arange(len(inverse)))
    # Node 0's pair with node j is parameter j − 1, and its own parameter is number 15.
    held = {1: 0.3, 2: 0.7} | ({15: 0.0} if model.node_parameters else {})
    for j in range(1, p):
        free = [e for e in held if e != j - 1]
        block = hessian[np.ix_(free, free)] + np.diag([held[e] for e in free])
        explained = hessian[j - 1, free] @ np.linalg.solve(block, hessian[j - 1, free])
        assert shares[0, j] == pytest.approx(1 - explained / hessian[j - 1, j - 1], rel=1e-5)


@given(p=sizes, seed=seeds)
def test_graph_searches_match_scipy(p, seed):
    lengths = np.random.default_rng(seed).uniform(1, 2, p * (p - 1) // 2)
    labels, expected = kernels.graphs.components(lengths < 1.2, p), connected_components(squareform(lengths < 1.2))[1]
    assert (np.equal.outer(labels, labels) == np.equal.outer(expected, expected)).all()
    tree = np.zeros(len(lengths), bool)
    kernels.graphs.spanning_tree(lengths, p, tree)
    assert lengths[tree].sum() == pytest.approx(minimum_spanning_tree(squareform(lengths)).sum())


def test_link_scores_are_the_likelihood_ratios_of_least_squares(rng):
    regressors, response, members = rng.standard_normal((40, 9)), rng.standard_normal(40), [0, 3, 6, 4]

    def fitted(*more):
        slopes, rss, *_ = np.linalg.lstsq(np.column_stack([regressors[:, members], *more]), response)
        return np.sign(slopes[-1]), rss[0]

    def score(column):
        sign, rss = fitted(column)
        return sign * np.sqrt(36 * np.log(fitted()[1] / rss))

    gram = regressors.T @ regressors
    given = gram, gram.diagonal().copy(), gram.diagonal(3)[:3].copy(), response @ regressors, response @ response, 40.0
    found = kernels.series.link_scores(*given, np.array(members), np.full(3, 2.0))
    x = regressors.T
    wanted = [0, score(x[1]), score(x[2]) / 2, 0, 0, score(x[5]) / 2, 0, score(x[1] - x[4]), score(x[2] - x[5])]
    np.testing.assert_allclose(found, wanted, atol=1e-9)
