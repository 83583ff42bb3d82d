"""The defaults' accuracy with no settings, as means over fresh graphs."""

import numpy as np

import edgewright as ew
from edgewright.study import contamination

from common import f_score, problem, relative_error, report

GRAPHS = 30
#: The least F-score and the most relative error, by family and number of rows.
TARGETS = {
    "Grid": {100: (0.82, 0.06), 500: (0.95, 0.007), 2000: (0.98, 0.0016), 10_000: (0.995, 0.0003)},
    "ER": {100: (0.36, 0.25), 500: (0.66, 0.045), 2000: (0.85, 0.010), 10_000: (0.95, 0.0014)},
    "Signed": {200: (0.72, 0.062), 1000: (0.99, 0.0042)},
}


def scores(data, family, truth):
    matrix = ew.fit(data, "auto" if family == "Signed" else "auto-laplacian", fdr=1).matrix
    return f_score(matrix, truth), relative_error(matrix, truth)


def run(rng):
    for family, targets in TARGETS.items():
        for n, (least, most) in targets.items():
            results = []
            for truth, data in (problem(family, 100, n, rng) for _ in range(GRAPHS)):
                spoiled = data if family == "Signed" else contamination.shift(data, rng, 0.1)[0]
                results.append(scores(spoiled, family, truth))
            report(f"{family}, n = {n}", np.mean(results, axis=0)[0], "F", at_least=least)
            report(f"{family}, n = {n}", np.mean(results, axis=0)[1], "RE", at_most=most)

    for family in TARGETS:
        problems = [problem(family, 100, 2000, rng) for _ in range(4)]
        losses, ratios = [], []
        for kind, share in (
            (kind, share) for kind in ("shift", "level", "cluster", "wide", "stuck") for share in (0.1, 0.3)
        ):
            pairs = []
            for truth, data in problems:
                spoiled, bad = getattr(contamination, kind)(data, rng, share)
                pairs.append([scores(spoiled, family, truth), scores(data[~bad], family, truth)])
            (f, error), (clean_f, clean_error) = np.mean(pairs, axis=0)
            losses.append(clean_f - f)
            ratios.append(error / clean_error)
        report(f"{family}, worst kind and share of bad rows", max(losses), "F lost", at_most=0.02)
        report(f"{family}, worst kind and share of bad rows", max(ratios), "times the RE", at_most=1.25)
        heavy = [
            scores(x, family, t)[0] - scores(contamination.heavy_tails(x, rng, 3)[0], family, t)[0] for t, x in problems
        ]
        report(f"{family}, t rows with 3 degrees of freedom", np.mean(heavy), "F lost", at_most=0.03)
        method = "auto" if family == "Signed" else "auto-laplacian"
        flagged = np.mean([ew.fit(data, method).outlier_rows.mean() for _, data in problems])
        report(f"{family}, clean rows flagged", 100 * flagged, "%", at_most=1)
