"""Joint estimation: accuracy on shared supports, and speed beside GGLasso."""

import contextlib
import io

import numpy as np
from gglasso.solver.admm_solver import ADMM_MGL

import edgewright as ew
from edgewright.study import graphs

from common import f_score, once, report, seconds

TOL, DRAWS = 1e-4, 20


def draw(count, n, rng, p=50, **settings):
    truths = graphs.shared(p, count, rng, **settings)
    return truths, {k: ew.models.Precision().sample(truth, n, rng) for k, truth in enumerate(truths)}


def mean_f(fits, truths, floor=0.0):
    matrices = np.array([fit.matrix for fit in fits])
    return np.mean(
        [f_score(m * (np.linalg.norm(matrices, axis=0) > floor), t) for m, t in zip(matrices, truths, strict=True)]
    )


def tuned(problems, method, firsts, seconds, floors=(0.0,)):
    """The best mean F over a grid of settings, judged by the truth."""
    scores = np.zeros((len(firsts), len(seconds), len(floors)))
    for truths, data in problems:
        for i, j in np.ndindex(scores.shape[:2]):
            fits = ew.fit(data, method, lambda1=firsts[i], lambda2=seconds[j], tol=1e-3).values()
            scores[i, j] += [mean_f(fits, truths, floor) for floor in floors]
    return scores.max() / len(problems)


def best_f(data):
    return ew.fit(data, fdr=1)


def accuracy(rng):
    for count, n, target in (3, 50, 0.80), (3, 100, 0.93), (5, 100, 0.97):
        problems, name = [draw(count, n, rng) for _ in range(DRAWS)], f"K = {count}, n = {n}"
        report(
            f"{name}, auto with fdr=1",
            np.mean([mean_f(best_f(d).values(), t) for t, d in problems]),
            "F",
            at_least=target,
        )
        unit, steps = n**-0.5, np.array([0.5, 1, 1.5, 2, 2.5, 3, 3.5, 4])
        report(f"{name}, jointly-sparse, tuned", tuned(problems, "jointly-sparse", [0], 2 * steps / n), "F")
        report(
            f"{name}, group, tuned", tuned(problems, "group-glasso", unit * np.array([0, 0.5, 1]), unit * steps), "F"
        )
        floors = np.linspace(0, 0.5, 11)
        report(f"{name}, group thresholded, tuned", tuned(problems, "group-glasso", [0], unit * steps, floors), "F")
        report(f"{name}, fused, tuned", tuned(problems, "fused-glasso", unit * steps[1:5], unit * steps[:3] / 2), "F")
    for private in 0.2, 1.0:
        problems = [draw(3, 100, rng, private=private) for _ in range(DRAWS)]
        gains = [mean_f(best_f(d).values(), t) - mean_f(map(best_f, d.values()), t) for t, d in problems]
        report(
            f"K = 3, n = 100, {private:.0%} private edges, over separate fits", np.mean(gains), "F gained", at_least=0
        )


def peer_seconds(correlations, name, answer):
    """GGLasso's time at the loosest of its own tolerances that comes within 1e-3 of the exact answer."""
    start = np.array([np.eye(correlations.shape[1])] * len(correlations))
    for tol in 10.0 ** -np.arange(3, 10):
        found = []
        with contextlib.redirect_stdout(io.StringIO()):
            time = once(
                lambda tol=tol, found=found: found.append(
                    ADMM_MGL(correlations, 0.1, 0.03, name, start, tol=tol / 100, rtol=tol)
                )
            )
        if np.abs(found[0][0]["Theta"] - answer).max() < 1e-3:
            break
    return time


def speed(rng):
    def correlations_of(count):
        return {k: np.corrcoef(rows.T) for k, rows in draw(count, 600, rng, p=300, edges=900)[1].items()}

    def solve(correlations, method, tol=TOL):
        return np.array(
            [
                f.matrix
                for f in ew.fit_covariance(correlations, 600, method, lambda1=0.1, lambda2=0.03, tol=tol).values()
            ]
        )

    few, many = correlations_of(3), correlations_of(30)
    for method, name in ("group-glasso", "GGL"), ("fused-glasso", "FGL"):
        answer, own = solve(few, method, 1e-8), seconds(lambda method=method: solve(few, method))
        assert np.abs(solve(few, method) - answer).max() < 1e-3
        ratio = peer_seconds(np.array(list(few.values())), name, answer) / own
        report(f"{method}, K = 3, p = 300, against GGLasso", ratio, "times faster", at_least=10)
        report(
            f"{method}, K = 30 against K = 3",
            seconds(lambda method=method: solve(many, method), 1) / own,
            "times the time",
        )


def run(rng):
    speed(rng)
    accuracy(rng)
