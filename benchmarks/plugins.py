"""A plugin's parts, written in plain numpy, beside the matching built-in ones."""

import edgewright as ew
from edgewright.study import contamination

from common import problem, report, seconds


def run(rng):
    for family, model in ("Grid", "laplacian"), ("Signed", "precision"):
        for p, n in (100, 10_000), (400, 2000):
            data = contamination.shift(problem(family, p, n, rng, 3 / p)[1], rng, 0.01)[0]
            for strength in 0.02, 0.1, None:
                plugin, built_in = (
                    {"model": model, "weighting": weighting, "penalty": penalty, "penalty__strength": strength}
                    for weighting, penalty in (("huber", "scad"), ("student-t", "mc"))
                )
                if strength:
                    # Both penalties then level off at the same size.
                    built_in["penalty__eta"] = 3.7 * strength
                times = [seconds(lambda r=r, data=data: ew.fit(data, r), 2) for r in (plugin, built_in)]
                name = f"Huber + SCAD, {family} {p}, strength {strength or 'searched'}"
                report(name, times[0] / times[1], "Student-t + MC", at_most=1.5)
