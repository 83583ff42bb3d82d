"""The Laplacian solvers, against a matrix inverse and against Algorithm 1 as printed."""

import numpy as np

import edgewright as ew
from edgewright.study import contamination

from common import inverse_seconds, once, problem, report, seconds

TOL, LAMBDA1, ETA = 1e-4, 0.01, 0.3


def printed_algorithm(scatter, sigma, limit):
    """Iterations of the paper's Algorithm 1 to reach the tolerance, or `limit`."""
    p, model = len(scatter), ew.models.Laplacian()
    costs, tau = model.adjoint(scatter), 1 / (2 * p * sigma + LAMBDA1 / ETA / 2)
    weights = np.full(len(costs), (p - 1) / costs.sum())
    dual = -np.linalg.inv(model.matrix(weights, p) + 1 / p)
    for count in range(1, limit + 1):
        slopes = LAMBDA1 * np.maximum(1 - weights / ETA, 0)
        new = np.maximum(0, weights - tau * (model.adjoint(dual) + costs + slopes))
        shifted = 1 / p + dual / sigma + model.matrix(2 * new - weights, p)
        nu, vectors = np.linalg.eigh(shifted)
        weights, dual = new, sigma * (shifted - vectors * ((nu + np.sqrt(nu**2 + 4 / sigma)) / 2) @ vectors.T)
        if count % 50 == 0 and (point := ew.Point(model, weights, p)).feasible:
            gradient = costs - point.fitted + LAMBDA1 * np.maximum(1 - weights / ETA, 0)
            if (np.where(weights > 0, np.abs(gradient), -gradient) / costs).max() <= TOL:
                break
    return count


def solve_seconds(scatter, method, repeats=5, **settings):
    def solve():
        assert ew.fit_covariance(scatter, 10 * len(scatter), method, tol=TOL, **settings).converged

    return seconds(solve, repeats)


def against_printed(family, rng):
    scatter, limit, best = np.cov(problem(family, 100, 1000, rng)[1].T, bias=True), 12_000, None
    for sigma in (0.05, 0.02, 0.1, 0.01) if family == "Grid" else (0.002, 0.005, 0.001, 0.01):
        if (count := printed_algorithm(scatter, sigma, limit)) < limit or best is None:
            limit, best = count, sigma
    printed = once(lambda: printed_algorithm(scatter, best, limit))
    for solver, target in ("newton", 100), ("pd-mc", 5):
        ratio = printed / solve_seconds(scatter, "pd-mc", lambda1=LAMBDA1, eta=ETA, solver=solver)
        report(f"{solver}, MC, {family} 100 (printed: σ={best}, {limit} steps)", ratio, "times faster", at_least=target)


def run(rng):
    for family, p in ("Grid", 1024), ("ER", 1000):
        scatter = np.cov(problem(family, p, 10 * p, rng)[1].T, bias=True)
        cost = solve_seconds(scatter, "cgl", 3, lambda1=0, solver="newton") / inverse_seconds(p)
        report(f"newton, unpenalised, {family} {p}", cost, "inverses", at_most=40)
    for family, p in ("Grid", 100), ("ER", 100), ("Grid", 400), ("Grid", 1024):
        scatter = np.cov(problem(family, p, 5 * p, rng)[1].T, bias=True)
        report(
            f"qp, unpenalised, {family} {p}",
            solve_seconds(scatter, "cgl", 1, lambda1=0) / inverse_seconds(p),
            "inverses",
        )
    for family in "Grid", "ER":
        against_printed(family, rng)
        data = contamination.shift(problem(family, 100, 10_000, rng)[1], rng, 0.1)[0]
        unit = seconds(lambda data=data: np.cov(data.T), 20)
        for label, settings, target in ("lambda1 given", {"lambda1": 0.005}, 20), ("lambda1 by EBIC", {}, None):
            cost = seconds(lambda d=data, s=settings: ew.fit(d, "gamma-pd-mc", solver="newton", tol=TOL, **s)) / unit
            report(f"gamma-pd-mc by newton, {family}, 10,000 rows, {label}", cost, "np.cov", at_most=target)
