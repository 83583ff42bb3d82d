"""The graphical lasso and its selectors, beside pyhuge and scikit-learn."""

import warnings

import numpy as np
import pyhuge
from pyhuge._native_core import hugeglasso
from sklearn.covariance import GraphicalLassoCV, graphical_lasso

import edgewright as ew
from edgewright.study import contamination

from common import once, problem, report, seconds

TOL = 1e-4


def signed(p, rng):
    correlation = np.corrcoef(problem("Signed", p, 2 * p, rng, density=0.02)[1].T)
    return correlation, np.quantile(np.abs(correlation[np.triu_indices(p, 1)]), 0.955)


def factor(p, rng):
    loadings, noise = rng.uniform(0.5, 1.5, (2, p))
    return np.corrcoef((rng.standard_normal((2 * p, 1)) * loadings + rng.standard_normal((2 * p, p)) * noise).T), 0.5


def one_solve(name, correlation, strength, target):
    p = len(correlation)

    def ours():
        fit = ew.fit_covariance(correlation, 2 * p, "glasso", lambda1=strength, tol=TOL)
        assert fit.converged
        return fit.matrix

    # pyhuge penalises the diagonal too, so S − λI poses our problem. Only its compiled core accepts that matrix.
    shifted, own = correlation - strength * np.eye(p), seconds(ours)
    peer = seconds(lambda: hugeglasso(shifted, np.array([strength])), 2)
    report(f"glasso, {name}, against pyhuge", peer / own, "times faster", at_least=target)
    if name.startswith("Signed"):
        peer = once(lambda: graphical_lasso(correlation, strength, tol=TOL, enet_tol=1e-8))
        report(f"glasso, {name}, against scikit-learn", peer / own, "times faster")


def run(rng):
    warnings.simplefilter("ignore", RuntimeWarning)
    one_solve("Signed 500", *signed(500, rng), 4)
    one_solve("Signed 1,000", *signed(1000, rng), 6)
    one_solve("Factor 500", *factor(500, rng), 8)

    correlation, weakest = signed(500, rng)
    strengths = np.geomspace(np.abs(correlation - np.eye(500)).max(), weakest, 10)
    own = seconds(
        lambda: [
            fit.matrix for fit in ew.fit_covariance_path(correlation, 1000, "glasso", "lambda1", strengths, tol=TOL)
        ]
    )
    peer = seconds(lambda: pyhuge.huge(correlation, lambda_=strengths, method="glasso", verbose=False), 2)
    report("a path of 10 penalties, Signed 500, against pyhuge", peer / own, "times faster", at_least=3)

    tiny = signed(5, rng)[0]
    report(
        "a whole call on 5 nodes",
        1e3 * seconds(lambda: ew.fit_covariance(tiny, 10, "glasso", lambda1=0.1).matrix, 200),
        "ms",
        at_most=1,
    )

    for family in "Signed", "Grid":
        data = contamination.shift(problem(family, 100, 10_000, rng)[1], rng, 0.1)[0]
        unit = seconds(lambda data=data: np.cov(data.T), 20)
        for method in "gamma-lasso", "tlasso":
            for strength in 0.1, 0.02:
                cost = seconds(lambda d=data, m=method, s=strength: ew.fit(d, m, lambda1=s, tol=TOL), 3) / unit
                report(f"{method} at {strength}, {family}, 10,000 rows", cost, "np.cov", at_most=40)

    data = problem("Signed", 100, 1000, rng)[1]
    ratio = once(lambda: GraphicalLassoCV().fit(data)) / seconds(lambda: ew.fit(data).matrix)
    report("auto, 1,000 × 100, against GraphicalLassoCV", ratio, "times faster", at_least=30)

    data = problem("Signed", 500, 1000, rng, density=0.02)[1]
    peer = once(lambda: pyhuge.huge_select(pyhuge.huge(data, method="glasso", verbose=False), "stars", verbose=False))
    own = seconds(lambda: ew.fit(data, "glasso", selector="stars"), 1)
    report("StARS, 20 subsamples, Signed 500, against pyhuge", peer / own, "times faster", at_least=3)
